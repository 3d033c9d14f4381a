#include "local/keeper/shepherd.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/job_start.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/workspace.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration first_sample = 250ms;
constexpr Duration longest_sample_gap = 10s;

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

void signal_descendants(int signal) {
  for (const pid_t process : descendants_of(::getpid())) ::kill(process, signal);
}

std::string reason_for(State stopped_as) {
  switch (stopped_as) {
    case State::Requeued: return "the site was stopped";
    case State::Preempted: return "another account was owed its resources";
    default: return "it was cancelled";
  }
}

/// What outlasts an attempt.
struct Shepherd {
  int keeper;
  Descriptor child_signals;
  Workspace workspace;
  std::vector<int> all_processors = processors_of(0);
};

/// One attempt, from its start until the last of its processes is gone.
class Watch {
 public:
  Watch(Shepherd& shepherd, const Run& run) : shepherd_(shepherd), run_(run) {}

  Outcome run() {
    State blame = State::NodeFail;
    try {
      const auto submission = decode<Submission>(run_.launch.payload);
      Command command = prepare_node(submission);
      blame = State::Failed;
      start(command, submission);
    } catch (const Failure& failure) {
      conclude(blame, fmt::format("{} (on node {})", failure.what(), run_.launch.placement.nodes));
    }
    if (main_ != 0) supervise();
    outcome_.end = wall_time();
    if (files_.error && !outcome_.reason.empty()) {
      const std::string line =
          fmt::format("braid: {}: {}\n", name_of(outcome_.state), printable(outcome_.reason));
      std::ignore = ::write(files_.error.get(), line.data(), line.size());
    }
    note_use({.max_scratch = shepherd_.workspace.close()});
    return outcome_;
  }

 private:
  Command prepare_node(const Submission& submission) {
    const JobSpec& spec = submission.spec;
    Workspace& workspace = shepherd_.workspace;
    ::umask(077);
    const std::string scratch = workspace.open(run_.launch.attempt);
    run_on(run_.processors.empty() ? shepherd_.all_processors : run_.processors);
    return {
        .arguments = submission.script.empty()
                         ? spec.command
                         : script_arguments(submission, workspace.write_script(submission.script)),
        .environment =
            job_environment(run_, submission, scratch, workspace.host_file(spec.request.tasks)),
        .directory = spec.directory,
        .new_session = true};
  }

  void start(Command& command, const Submission& submission) {
    if (::access((command.directory + "/.").c_str(), X_OK) != 0)
      fail_errno("cannot enter " + command.directory);
    ::umask(submission.spec.umask);
    files_ = open_outputs(run_.launch, submission);
    command.descriptors = {-1, files_.output.get(), files_.error.get()};
    main_ = spawn(command);
  }

  void supervise() {
    const Duration limit = run_.launch.placement.time_limit.value_or(Duration::zero());
    const auto deadline = limit > 0s ? sampled_ + limit : Clock::time_point::max();
    for (;;) {
      wait_until(std::min(concluded_ ? kill_at_ : deadline, sampled_ + sample_gap_));
      if (!reap_all()) return;
      const auto now = Clock::now();
      if (now >= deadline)
        conclude(State::Timeout, "it reached its time limit of " + format_duration(limit));
      if (concluded_ && kill_at_ == Clock::time_point::max()) {
        signal_descendants(SIGTERM);
        signal_descendants(SIGCONT);
        kill_at_ = now + grace_;
      }
      if (now >= kill_at_) {
        signal_descendants(SIGKILL);
        kill_at_ = now + 20ms;  // again, for any that were forked meanwhile
      }
      if (now >= sampled_ + sample_gap_) sample(now);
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
      const auto stop = std::get<Stop>(decode<KeeperOrder>(*frame));
      conclude(stop.as, reason_for(stop.as));
      grace_ = stop.grace;
      if (kill_at_ != Clock::time_point::max())
        kill_at_ = std::min(kill_at_, Clock::now() + grace_);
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
      reaped_cpu_seconds_ += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
      note_use({reaped_cpu_seconds_, usage.ru_maxrss * kibibyte});
      if (child != main_) continue;
      main_ = 0;
      outcome_.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      conclude(status == 0 ? State::Completed : State::Failed,
               WIFEXITED(status) ? "" : "it " + describe_end(status));
    }
    return child == 0;
  }

  /// The first cause of the end is the one that counts. Whatever still runs is then stopped.
  void conclude(State state, std::string reason) {
    if (std::exchange(concluded_, true)) return;
    outcome_.state = state;
    outcome_.reason = std::move(reason);
  }

  void note_use(const Consumption& seen) {
    Consumption& most = outcome_.consumed;
    most = {std::max(most.cpu_seconds, seen.cpu_seconds), std::max(most.max_rss, seen.max_rss),
            std::max(most.max_scratch, seen.max_scratch)};
  }

  void sample(Clock::time_point now) {
    const ProcessUse use = use_of(descendants_of(::getpid()));
    const Bytes scratch = shepherd_.workspace.scratch_size();
    note_use({reaped_cpu_seconds_ + use.cpu_seconds, use.resident, scratch});
    const double total = outcome_.consumed.cpu_seconds;
    const double cores = (total - std::exchange(sampled_cpu_seconds_, total)) /
                         std::chrono::duration<double>(now - std::exchange(sampled_, now)).count();
    const Progress progress{run_.launch.attempt, outcome_.consumed, cores, use.resident, scratch};
    send_frame(shepherd_.keeper, encode(NodeReport{progress}));
    // A scratch folder with very many files is walked less often.
    const auto took = std::chrono::duration_cast<Duration>(Clock::now() - now);
    sample_gap_ = std::max(std::min(2 * sample_gap_, longest_sample_gap), 100 * took);
  }

  Shepherd& shepherd_;
  const Run& run_;
  OutputFiles files_;
  pid_t main_ = 0;
  bool concluded_ = false;
  Outcome outcome_;
  Duration grace_ = Stop{}.grace;
  Clock::time_point kill_at_ = Clock::time_point::max();
  Clock::time_point sampled_ = Clock::now();
  Duration sample_gap_ = first_sample;
  double reaped_cpu_seconds_ = 0;
  double sampled_cpu_seconds_ = 0;
};

}  // namespace

void run_shepherd(int keeper) {
  become_subreaper();
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  Shepherd shepherd{keeper, Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC))};
  ::sigaddset(&signals, SIGPIPE);  // a job's output may be a pipe
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);

  while (const auto frame = receive_frame(shepherd.keeper)) {
    const auto order = decode<KeeperOrder>(*frame);
    const Run* run = std::get_if<Run>(&order);
    if (run == nullptr) continue;  // a stop that crossed the attempt's end
    Ended ended{run->launch.attempt, run->launch.placement, Watch(shepherd, *run).run()};
    send_frame(shepherd.keeper, encode(NodeReport{std::move(ended)}));
  }
}

}  // namespace braid
