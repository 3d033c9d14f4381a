#include "local/keeper/shepherd.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/hooks.hpp"
#include "local/keeper/job_start.hpp"
#include "local/keeper/meter.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/workspace.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A job needs a moment to set its handler, even if its limit is nearer than its warning.
constexpr Duration least_warning_delay = 1s;

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string reason_of(int status) {
  std::string reason = WIFEXITED(status) ? "" : "it " + describe_end(status);
  if (exit_code_of(status) != 128 + SIGILL) return reason;
  return "it was killed by SIGILL, so it may be built for another processor; ask for the features "
         "that it needs, as in -C avx512f";
}

void signal_descendants(int signal) {
  for (const pid_t process : descendants_of(::getpid())) ::kill(process, signal);
}

std::string reason_for(const Stop& stop) {
  if (!stop.reason.empty()) return stop.reason;
  switch (stop.as) {
    case State::Completed: return "";
    case State::Requeued: return "the site was stopped";
    case State::Preempted: return "another account was owed its resources";
    default: return "it was cancelled";
  }
}

/// What outlasts an attempt.
struct Shepherd {
  int keeper;
  Descriptor child_signals;
  std::string job_socket;
  Workspace workspace;
  std::vector<int> all_processors = processors_of(0);
};

/// One attempt on this node, from its start until the last of its processes is gone.
class Watch {
 public:
  Watch(Shepherd& shepherd, const Run& run)
      : shepherd_(shepherd),
        run_(run),
        meter_(run.launch.attempt, run.launch.placement.resources) {}

  Outcome run() {
    State blame = State::NodeFail;
    try {
      submission_ = decode<Submission>(run_.launch.payload);
      prepare_node();
      blame = State::Failed;
      start();
    } catch (const Failure& failure) {
      conclude(blame, on_this_node(failure.what()));
      if (blame == State::NodeFail) outcome_.fault = {run_.node, failure.what()};
    }
    if (!concluded_ || reap_all()) supervise();
    if (!outcome_.fault && !run_.hooks.epilog.empty()) run_epilog();
    outcome_.end = wall_time();
    meter_.note_scratch(shepherd_.workspace.close());
    heed_meter();
    outcome_.consumed = meter_.consumed();
    if (is_first() && files_.error && !outcome_.reason.empty()) {
      const std::string line =
          fmt::format("braid: {}: {}\n", name_of(outcome_.state), printable(outcome_.reason));
      std::ignore = ::write(files_.error.get(), line.data(), line.size());
    }
    return outcome_;
  }

 private:
  [[nodiscard]] bool is_first() const { return run_.launch.place == 0; }
  [[nodiscard]] std::string on_this_node(std::string_view what) const {
    return fmt::format("{} (on node {})", what, run_.node);
  }
  void report(const NodeReport& news) const { send_frame(shepherd_.keeper, encode(news)); }

  void prepare_node() {
    Workspace& workspace = shepherd_.workspace;
    ::umask(077);
    quarters_ = {workspace.open(run_.launch.attempt), workspace.host_file(host_list(run_.launch)),
                 shepherd_.job_socket};
    run_on(run_.processors.empty() ? shepherd_.all_processors : run_.processors);
    if (is_first() && !submission_.script.empty()) {
      submission_.spec.command =
          script_arguments(submission_, workspace.write_script(submission_.script));
    }
    meter_.set_limits(submission_.spec.request);
    if (run_.hooks.prolog.empty()) return;
    run_hook("prolog", run_.hooks.prolog, hook_environment(run_, submission_, quarters_));
    started_ = Clock::now();
  }

  /// The job keeps its outcome, whatever the epilog's.
  void run_epilog() {
    try {
      run_hook("epilog", run_.hooks.epilog, hook_environment(run_, submission_, quarters_));
    } catch (const Failure& failure) {
      outcome_.fault = {run_.node, failure.what()};
    }
    for (; !descendants_of(::getpid()).empty(); ::wait(nullptr)) signal_descendants(SIGKILL);
  }

  void start() {
    const JobSpec& spec = submission_.spec;
    if (::access((spec.directory + "/.").c_str(), X_OK) != 0)
      fail_errno("cannot enter " + spec.directory);
    ::umask(spec.umask);
    if (is_first()) {
      main_ = start_process(after_set_up(run_.hooks, spec.command),
                            job_environment(run_, submission_, quarters_));
    } else {
      report(Ready{run_.launch.attempt});
    }
  }

  pid_t start_process(std::vector<std::string> arguments, Environment environment) {
    if (!files_.output) files_ = open_outputs(run_.launch, submission_);
    return spawn({.arguments = std::move(arguments),
                  .environment = std::move(environment),
                  .directory = submission_.spec.directory,
                  .descriptors = {-1, files_.output.get(), files_.error.get()},
                  .new_session = true});
  }

  void obey(const Spawn& order) {
    try {
      if (concluded_) fail("the job is ending");
      Environment environment(order.environment);
      localize(environment, run_, quarters_);
      // Nodes that one machine plays would give their shared-memory files the same names.
      if (run_.one_machine)
        environment.set("OMPI_MCA_btl_vader_backing_directory", quarters_.scratch);
      spawned_[start_process({"/bin/sh", "-c", order.command}, std::move(environment))] =
          order.caller;
    } catch (const Failure& failure) {
      report(SpawnEnded{order.caller, 1, failure.what()});
    }
  }

  void obey(const Stop& order) {
    conclude(order.as, reason_for(order));
    grace_ = std::min(grace_.value_or(order.grace), order.grace);
    if (kill_at_ != Clock::time_point::max()) kill_at_ = std::min(kill_at_, Clock::now() + *grace_);
  }

  [[nodiscard]] Clock::time_point deadline() const {
    return limit_ ? started_ + *limit_ : Clock::time_point::max();
  }

  [[nodiscard]] Clock::time_point warning_time() const {
    const auto& warning = submission_.spec.warning;
    if (!warning || !limit_ || main_ == 0) return Clock::time_point::max();
    return std::max(deadline() - warning->before, started_ + least_warning_delay);
  }

  /// A command that runs no other program is signalled itself.
  void warn() {
    const Warning warning = *std::exchange(submission_.spec.warning, std::nullopt);
    auto targets = warning.script_only ? std::vector{main_} : children_of(main_);
    if (targets.empty() && submission_.script.empty()) targets = {main_};
    for (const pid_t target : targets) ::kill(target, warning.signal);
  }

  void supervise() {
    for (;;) {
      wait_until(std::min(concluded_ ? kill_at_ : std::min(deadline(), warning_time()),
                          meter_.next_sample()));
      const auto now = Clock::now();
      const bool any_left = reap_all();
      if (now >= warning_time()) warn();
      if (now >= deadline())
        conclude(State::Timeout, "it reached its time limit of " + format_duration(*limit_));
      if (now >= meter_.next_sample()) {
        if (const auto progress = meter_.sample(shepherd_.workspace, now)) report(*progress);
      }
      heed_meter();
      if (concluded_ && !any_left) return;
      if (concluded_ && kill_at_ == Clock::time_point::max()) {
        signal_descendants(SIGTERM);
        signal_descendants(SIGCONT);
        kill_at_ = now + grace_.value_or(Stop{}.grace);
      }
      if (now >= kill_at_) {
        signal_descendants(SIGKILL);
        kill_at_ = now + 20ms;  // again, for any that were forked meanwhile
      }
    }
  }

  void wait_until(Clock::time_point time) {
    std::array<pollfd, 2> events{
        {{shepherd_.child_signals.get(), POLLIN, 0}, {shepherd_.keeper, POLLIN, 0}}};
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(time - Clock::now());
    ::poll(events.data(), events.size(), static_cast<int>(std::max(wait, 0ms).count()));
    signalfd_siginfo signal{};
    if (events[0].revents != 0) std::ignore = ::read(events[0].fd, &signal, sizeof signal);
    if (events[1].revents == 0) return;
    reap_all();  // a job that has just ended keeps its own outcome
    if (const auto frame = receive_frame(shepherd_.keeper)) {
      const auto order = decode<KeeperOrder>(*frame);
      if (const auto* stop = std::get_if<Stop>(&order)) obey(*stop);
      if (const auto* retime = std::get_if<Retime>(&order)) limit_ = retime->limit;
      if (const auto* request = std::get_if<Spawn>(&order)) obey(*request);
    } else {  // no one is left to account for the job
      shepherd_.keeper = -1;
      conclude(State::NodeFail, "its keeper died");
      kill_at_ = Clock::now();
    }
  }

  /// False once there is no process left.
  bool reap_all() {
    int status = 0;
    rusage usage{};
    pid_t child = 0;
    while ((child = ::wait4(-1, &status, WNOHANG, &usage)) > 0) {
      meter_.note_reaped(usage);
      if (const auto caller = spawned_.extract(child))
        report(SpawnEnded{caller.mapped(), exit_code_of(status)});
      if (child != main_) continue;
      main_ = 0;
      outcome_.exit_code = exit_code_of(status);
      conclude(status == 0 ? State::Completed : State::Failed, reason_of(status));
    }
    return child == 0;
  }

  /// The first cause of the end is the one that counts. Whatever still runs is then stopped.
  void conclude(State state, std::string reason) {
    if (std::exchange(concluded_, true)) return;
    outcome_.state = state;
    outcome_.reason = std::move(reason);
  }

  /// A limit that was passed outweighs whatever the job's command made of it.
  void heed_meter() {
    if (!meter_.breach() || (outcome_.state != State::Completed && outcome_.state != State::Failed))
      return;
    concluded_ = false;
    conclude(State::OutOfMemory, on_this_node(*meter_.breach()));
    kill_at_ = Clock::time_point{};
  }

  Shepherd& shepherd_;
  const Run& run_;
  Clock::time_point started_ = Clock::now();
  std::optional<Duration> limit_ = run_.launch.placement.time_limit;
  Submission submission_;
  Quarters quarters_;
  Meter meter_;
  OutputFiles files_;
  pid_t main_ = 0;
  std::map<pid_t, Caller> spawned_;
  bool concluded_ = false;
  Outcome outcome_;
  std::optional<Duration> grace_;  ///< The shortest that it has been given.
  Clock::time_point kill_at_ = Clock::time_point::max();
};

}  // namespace

void run_shepherd(int keeper, const std::string& job_socket) {
  become_subreaper();
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  Shepherd shepherd{keeper, Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC)), job_socket};
  ::sigaddset(&signals, SIGPIPE);  // a job's output may be a pipe
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);

  while (const auto frame = receive_frame(shepherd.keeper)) {
    const auto order = decode<KeeperOrder>(*frame);
    const Run* run = std::get_if<Run>(&order);
    if (run == nullptr) continue;  // an order that crossed the attempt's end
    Ended ended{run->launch.attempt, run->launch.placement, Watch(shepherd, *run).run()};
    send_frame(shepherd.keeper, encode(NodeReport{std::move(ended)}));
  }
}

}  // namespace braid
