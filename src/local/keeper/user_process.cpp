#include "local/keeper/user_process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <security/pam_appl.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/users.hpp"

namespace braid {
namespace {

/// Loaded once, in the parent. Its own stack has pam_limits alone: a login's would also move the
/// job out of its cgroup.
pam_handle_t* limits_stack() {
  static const pam_conv silence{
      [](int, const pam_message**, pam_response**, void*) { return PAM_CONV_ERR; }, nullptr};
  static pam_handle_t* const handle = [] {
    pam_handle_t* started = nullptr;
    const Disguise root = Disguise::none();
    if (::pam_start_confdir("braid", nullptr, &silence, installed("share/braid/pam").c_str(),
                            &started) != PAM_SUCCESS)
      fail("cannot load {}", installed("share/braid/pam/braid").string());
    return started;
  }();
  return handle;
}

void become(uid_t id, pam_handle_t* limits) {
  const auto user = user_with(id);
  if (!user) fail("this host has no user {}", id);
  if (::seteuid(0) != 0 || ::setgroups(user->groups.size(), user->groups.data()) != 0)
    fail_errno("cannot take the user's groups");
  ::pam_set_item(limits, PAM_USER, user_name(id).c_str());
  if (const int error = ::pam_open_session(limits, PAM_SILENT); error != PAM_SUCCESS)
    fail("cannot set the user's limits: {}", ::pam_strerror(limits, error));
  if (::setresgid(user->group, user->group, user->group) != 0 || ::setresuid(id, id, id) != 0)
    fail_errno("cannot become the user");
}

void arrange_descriptors(std::vector<int> sources) {
  const int count = static_cast<int>(sources.size());
  for (int& source : sources)
    source = ::fcntl(source < 0 ? ::open("/dev/null", O_RDWR) : source, F_DUPFD, count);
  for (int target = 0; target < count; ++target) {
    if (::dup2(sources[target], target) < 0) fail_errno("cannot pass a descriptor on");
  }
  ::closefrom(count);
}

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

pid_t spawn_as(uid_t user, const Command& command) {
  pam_handle_t* const limits = limits_stack();
  const pid_t child = ::fork();
  if (child < 0) fail_errno("cannot start " + command.arguments.front());
  if (child > 0) return child;
  try {
    reset_signals();
    if (command.new_session) ::setsid();
    arrange_descriptors(command.descriptors);
    become(user, limits);
    ::closefrom(static_cast<int>(command.descriptors.size()));  // what the look-ups have opened
    if (::chdir(command.directory.c_str()) != 0) fail_errno("cannot enter " + command.directory);
    replace_process(program_of(command), command.arguments, command.environment);
  } catch (const std::exception& error) {
    ::dprintf(STDERR_FILENO, "braid: %s\n", printable(error.what()).c_str());
  }
  ::_exit(127);
}

}  // namespace braid
