#include "client/submit/submission.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

/// As the shell spells it, since what a link points to may be another path on a node.
std::filesystem::path working_directory() {
  const std::unique_ptr<char, void (*)(void*)> name(::get_current_dir_name(), std::free);
  if (!name) fail("the current directory is gone; change to one that exists");
  return name.get();
}

}  // namespace

Submission submission_from_here(JobSpec spec, std::string script) {
  if (!spec.directory.starts_with('/')) {
    spec.directory =
        spec.directory.empty() ? working_directory() : working_directory() / spec.directory;
  }
  spec.umask = static_cast<int>(::umask(0));
  ::umask(spec.umask);
  return {.spec = std::move(spec),
          .script = std::move(script),
          .environment = Environment::current().packed()};
}

}  // namespace braid
