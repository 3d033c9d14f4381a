#include "global/mail.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {

Mail::Mail(Reactor& reactor, RootState& root) : root_(root) {
  reactor.on_signals({SIGCHLD}, [this] {
    int status = 0;
    if (sender_ == 0 || ::waitpid(sender_, &status, WNOHANG) != sender_) return;
    sender_ = 0;
    if (status != 0) log_line("the mail command " + describe_end(status));
  });
}

void Mail::send() {
  for (; sender_ == 0 && !root_.notices.empty(); root_.notices.pop_front()) {
    const auto [id, state] = root_.notices.front();
    const StoredJob job = *root_.store.job(id);
    Environment environment = Environment::current();
    leave_mpi_world(environment);
    environment.set("BRAID_JOB_ID", std::to_string(number(id)));
    environment.set("BRAID_JOB_NAME", job.spec.name);
    environment.set("BRAID_JOB_STATE", name_of(state));
    environment.set("BRAID_MAIL_USER", job.spec.mail.user.empty() ? job.user : job.spec.mail.user);
    try {
      sender_ = spawn({.arguments = {"/bin/sh", "-c", root_.site.mail_command},
                       .environment = std::move(environment),
                       .descriptors = {-1, STDERR_FILENO, STDERR_FILENO},
                       .new_session = true});
    } catch (const Failure& failure) {
      log_line(failure.what());
    }
  }
}

}  // namespace braid
