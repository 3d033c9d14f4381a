#include "local/keeper/hooks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr Duration patience = std::chrono::minutes{5};

std::string last_line_of(int file) {
  std::string tail(200, '\0');
  const off_t start = std::max<off_t>(0, ::lseek(file, 0, SEEK_END) - std::ssize(tail));
  tail.resize(std::max<ssize_t>(0, ::pread(file, tail.data(), tail.size(), start)));
  return split(trim(tail), '\n').back();
}

}  // namespace

void run_hook(std::string_view name, const std::string& command, const Environment& environment) {
  if (command.empty()) return;
  const Descriptor output(::memfd_create("hook", MFD_CLOEXEC));
  const pid_t hook = spawn({.arguments = {"/bin/sh", "-c", command},
                            .environment = environment,
                            .descriptors = {-1, output.get(), output.get()},
                            .new_session = true});
  const bool in_time = await_exit(hook, patience);
  if (!in_time) ::kill(-hook, SIGKILL);
  const int status = reap(hook);
  if (status == 0) return;
  const std::string said = last_line_of(output.get());
  fail("the {} {}{}", name,
       in_time ? describe_end(status) : "took over " + format_duration(patience),
       said.empty() ? "" : ": " + said);
}

}  // namespace braid
