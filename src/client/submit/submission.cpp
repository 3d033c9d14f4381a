#include "client/submit/submission.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/output_path.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

/// As the shell spells it, since what a link points to may be another path on a node.
std::filesystem::path working_directory() {
  const std::unique_ptr<char, void (*)(void*)> name(::get_current_dir_name(), std::free);
  if (!name) fail("the current directory is gone; change to one that exists");
  return name.get();
}

Environment exported_environment(std::string_view list) {
  const auto items = split(list, ',');
  const Environment here = Environment::current();
  const auto is_all = [](const std::string& item) { return lower_case(item) == "all"; };
  Environment chosen = std::ranges::any_of(items, is_all) ? here : Environment();
  const auto pass_on = [&](std::string_view name) {
    if (const auto value = here.get(name)) chosen.set(name, *value);
  };
  for (const char* name : {"HOME", "USER", "LOGNAME", "SHELL", "BRAID_DIR"}) pass_on(name);
  for (const std::string& item : items) {
    const auto equals = item.find('=');
    if (equals == 0 || item.empty())
      fail("--export: '{}' has no name; write NAME or NAME=value, with commas between", item);
    if (equals != std::string::npos) {
      chosen.set(item.substr(0, equals), item.substr(equals + 1));
    } else if (!is_all(item) && lower_case(item) != "none") {
      pass_on(item);
    }
  }
  return chosen;
}

/// Inputs are read when the job starts, so an earlier job may yet make them.
void check_inputs(const JobSpec& spec) {
  if (!spec.staging || !spec.dependency.empty() || spec.held || spec.begin) return;
  for (const std::string& path : spec.staging->in) {
    if (path.find('%') != std::string::npos || !matches_of(path, spec.directory).empty()) continue;
    fail("--stage-in: there is no {}", (std::filesystem::path(spec.directory) / path).string());
  }
}

}  // namespace

Submission submission_from_here(JobSpec spec, std::string script, std::string_view exported) {
  spec.origin = host_name();
  spec.any_namesake = spec.directory.starts_with('/');
  if (!spec.any_namesake) {
    spec.directory =
        spec.directory.empty() ? working_directory() : working_directory() / spec.directory;
  }
  fill_in_name(spec);
  check_inputs(spec);
  spec.umask = static_cast<int>(::umask(0));
  ::umask(spec.umask);
  return {.spec = std::move(spec),
          .script = std::move(script),
          .environment = exported_environment(exported).packed()};
}

}  // namespace braid
