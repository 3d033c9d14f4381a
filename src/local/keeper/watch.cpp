#include "local/keeper/watch.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/grants.hpp"
#include "local/keeper/premises.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/step_start.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A job needs a moment to set its handler, even if its limit is nearer than its warning.
constexpr Duration least_warning_delay = 1s;

/// `reason` is the one to give if there is no better.
std::string explained(int exit_code, std::string reason) {
  if (exit_code != 128 + SIGILL) return reason;
  return "it was killed by SIGILL, so it may be built for another processor; ask for the features "
         "that it needs, as in -C avx512f";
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

class Watch {
 public:
  Watch(Shepherd& shepherd, const Run& run) : shepherd_(shepherd), run_(run), meter_(run) {}

  Outcome run() {
    try {
      submission_ = decode<Submission>(run_.launch.payload);
      premises_.open(submission_, meter_);
      started_ = Clock::now();
      if (stage_) stage_in();
      heed_lease();
      if (!concluded_) start();
    } catch (const Mishap& mishap) {
      conclude(State::NodeFail, on_this_node(mishap.what()));
      if (mishap.drains) outcome_.fault = {run_.node, mishap.what()};
    } catch (const std::exception& failure) {
      conclude(State::Failed, on_this_node(failure.what()));
    }
    if (!concluded_ || reap_all()) supervise();
    try {
      premises_.run_epilog(submission_);
    } catch (const Failure& failure) {  // the job keeps its outcome
      outcome_.fault = {run_.node, failure.what()};
    }
    premises_.close(meter_);
    heed_meter();
    if (!is_stale_) write_verdict();
    if (stage_ && !is_stale_) stage_out();
    // Neither a step of this host's clock nor its distance from the leader's may change a charge.
    outcome_.end = run_.launch.placement.start + (steady_time() - launched_);
    outcome_.consumed = meter_.consumed();
    return outcome_;
  }

 private:
  [[nodiscard]] bool is_first() const { return run_.launch.place == 0; }
  [[nodiscard]] std::string on_this_node(std::string_view what) const {
    return fmt::format("{} (on node {})", what, run_.node);
  }
  void report(const NodeReport& news) const { send_frame(shepherd_.keeper, encode(news)); }

  void write_verdict() const {
    if (!files_.error || outcome_.reason.empty()) return;
    const std::string line =
        fmt::format("braid: {}: {}\n", name_of(outcome_.state), printable(outcome_.reason));
    std::ignore = ::write(files_.error.get(), line.data(), line.size());
  }

  [[nodiscard]] bool writes_files() const { return is_first() && submission_.spec.caller.empty(); }

  /// Fails if the porter does. If `is_wanted` turns false first, the porter is dismissed.
  bool await_porter(const std::function<bool()>& is_wanted) {
    while (!wait_until(meter_.next_sample(), stage_->porter())) {
      sample(Clock::now());
      if (is_wanted() && !is_stale_) continue;
      stage_->dismiss_porter();
      return false;
    }
    stage_->take_answer();
    return true;
  }

  /// The time limit runs from its end.
  void stage_in() {
    if (writes_files()) files_ = stage_->open_outputs();
    if (stage_->begin(shepherd_.job_socket)) await_porter([&] { return !concluded_; });
    started_ = Clock::now();
  }

  /// Whatever there is goes home, but only a job that completed must have made all that it named.
  void stage_out() {
    const bool was_cancelled = std::exchange(cancelled_, false);
    if (keep_results_) stage_->keep();
    try {
      if (!stage_->finish(has_begun_, outcome_.state == State::Completed)) return;
      if (!await_porter([&] { return was_cancelled || !cancelled_; })) fail("it was cancelled");
    } catch (const Failure& failure) {
      if (!has_begun_ || is_stale_) return;
      stage_->keep();
      outcome_.results_kept = true;
      if (outcome_.state == State::Completed) outcome_.state = State::Failed;
      outcome_.reason +=
          fmt::format("{}cannot stage out: {}; the results are kept in {} on node {}",
                      outcome_.reason.empty() ? "" : "; ", failure.what(),
                      stage_->directory().string(), run_.node);
    }
  }

  void start() {
    const JobSpec& spec = submission_.spec;
    if (!may_access(quarters_.directory + "/.", X_OK))
      fail_errno("cannot enter " + quarters_.directory);
    ::umask(spec.umask);
    if (!is_first()) {
      report(Ready{run_.launch.attempt});
    } else if (!spec.caller.empty()) {
      runner_ =
          begin_call(shepherd_.job_socket, {host_station(spec.origin), ToRunner{spec.caller}});
      grants().grant_for_good(
          runner_.get(),
          {.tasks = spec.terminal ? std::optional(1) : std::nullopt, .overlap = spec.terminal});
    } else {
      if (!files_.output) files_ = outputs_of(run_.launch, submission_, open_output);
      main_ = premises_.start({.arguments = after_set_up(run_.hooks, spec.command),
                               .environment = job_environment(run_, submission_, quarters_),
                               .directory = quarters_.directory,
                               .descriptors = {-1, files_.output.get(), files_.error.get()},
                               .new_session = true});
    }
    has_begun_ = true;
  }

  Grants& grants() {
    return grants_ ? *grants_
                   : grants_.emplace(run_.launch, submission_.spec.request.cores_per_task);
  }

  void obey(ToJob order) {
    Descriptor caller = accept_on(shepherd_.callers);
    if (!caller || concluded_ || !has_begun_ || order.user != ::geteuid()) return;
    if (auto* request = std::get_if<StepRequest>(&order.request)) {
      grants().add(std::move(caller), std::move(*request));
      return;
    }
    try {
      const Descriptor launch = memory_file(encode(
          launch_of(std::get<Step>(std::move(order.request)), run_, submission_, quarters_)));
      std::ignore =
          premises_.start({.arguments = {installed("libexec/braid/braid-step"), run_.node},
                           .environment = Environment::current(),
                           .descriptors = {launch.get(), -1, -1, caller.get()},
                           .new_session = true});
    } catch (const std::exception& error) {
      send_frame(caller.get(), encode(StepReport{Aborted{{1, on_this_node(error.what())}}}));
    }
  }

  /// The `braid run` that made the job answers the call, and later says how its step ended. It is
  /// its user's program, so half a frame must not keep the job from being watched.
  void hear_runner() {
    std::array<char, 4 * kibibyte> block{};
    const auto size = ::read(runner_.get(), block.data(), block.size());
    runner_said_.append(block.data(), std::max<ssize_t>(size, 0));
    try {
      std::string_view rest = runner_said_;
      take_frame(rest, 0);
      const auto frame = take_frame(rest, mebibyte);
      if (!frame && size > 0) return;
      auto [exit_code, reason] = decode<StepEnd>(frame.value());
      outcome_.exit_code = exit_code;
      conclude(exit_code == 0 ? State::Completed : State::Failed,
               explained(exit_code, std::move(reason)));
    } catch (const std::exception&) {
      conclude(State::Cancelled, "the braid run that asked for it has gone");
    }
    runner_ = {};
  }

  void obey(const Stop& order) {
    conclude(order.as, reason_for(order));
    cancelled_ |= order.as == State::Cancelled;
    keep_results_ |= order.keep_results;
    is_stale_ |= order.is_stale;
    grace_ = std::min(grace_.value_or(order.grace), order.grace);
    if (is_stale_ || is_frozen_) kill_at_ = Clock::time_point{};
    if (kill_at_ != Clock::time_point::max()) kill_at_ = std::min(kill_at_, Clock::now() + *grace_);
  }

  [[nodiscard]] Clock::time_point deadline() const {
    return limit_ ? started_ + *limit_ : Clock::time_point::max();
  }

  [[nodiscard]] Clock::time_point warning_time() const {
    const auto& warning = submission_.spec.warning;
    if (!warning || !limit_ || (main_ == 0 && !runner_)) return Clock::time_point::max();
    return std::max(deadline() - warning->before, started_ + least_warning_delay);
  }

  /// A command that runs no other program is signalled itself.
  void warn() {
    const Warning warning = *std::exchange(submission_.spec.warning, std::nullopt);
    if (runner_) {
      send_frame(runner_.get(), encode(StepOrder{SendSignal{warning.signal}}));
      return;
    }
    auto targets = warning.script_only ? std::vector{main_} : children_of(main_);
    if (targets.empty() && submission_.script.empty()) targets = {main_};
    for (const pid_t target : targets) ::kill(target, warning.signal);
  }

  [[nodiscard]] Clock::time_point lease_end() const {
    const Time until = shepherd_.lease.until;
    return until == never || !submission_.spec.requeue || concluded_
               ? Clock::time_point::max()
               : Clock::time_point(until.time_since_epoch());
  }

  /// Once the lease is over the root may run the job elsewhere, so it stands still, with its time
  /// limit, until the root says which it is to be.
  void heed_lease() {
    const auto frozen_at = Clock::now();
    if (frozen_at < lease_end()) return;
    is_frozen_ = true;
    for (std::vector<pid_t> stopped; stopped != descendants_of(::getpid());) {
      stopped = descendants_of(::getpid());
      signal_descendants(SIGSTOP);
    }
    while (Clock::now() >= lease_end()) wait_until(Clock::now() + 1h);
    is_frozen_ = false;
    started_ += Clock::now() - frozen_at;
    if (!concluded_) signal_descendants(SIGCONT);
  }

  void supervise() {
    for (;;) {
      wait_until(
          std::min(concluded_ ? kill_at_ : std::min({deadline(), warning_time(), lease_end()}),
                   meter_.next_sample()));
      heed_lease();
      const auto now = Clock::now();
      const bool any_left = reap_all();
      if (now >= warning_time()) warn();
      if (now >= deadline())
        conclude(State::Timeout, "it reached its time limit of " + format_duration(*limit_));
      sample(now);
      if (concluded_ && !any_left) return;
      if (concluded_ && kill_at_ == Clock::time_point::max()) {
        signal_descendants(SIGTERM);
        signal_descendants(SIGCONT);
        kill_at_ = now + grace_.value_or(Stop{}.grace);
      }
      if (now >= kill_at_) {
        premises_.kill_all();
        kill_at_ = now + 20ms;  // again, for any that were forked meanwhile
      }
    }
  }

  void sample(Clock::time_point now) {
    if (now >= meter_.next_sample()) {
      const Disguise root = Disguise::none();  // or a job could hide what it uses
      const auto scratch = [&] { return premises_.scratch_size(); };
      if (const auto progress = meter_.sample(scratch, now)) report(*progress);
    }
    heed_meter();
  }

  /// Handles what happens first. True if `awaited` can be read.
  bool wait_until(Clock::time_point time, int awaited = -1) {
    std::vector<pollfd> events;
    for (const int fd : {shepherd_.child_signals.get(), shepherd_.keeper, runner_.get(), awaited})
      events.push_back({fd, POLLIN, 0});
    const std::size_t own = events.size();
    if (grants_) grants_->watch(events);
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(time - Clock::now());
    ::poll(events.data(), events.size(), static_cast<int>(std::max(wait, 0ms).count()));

    signalfd_siginfo signal{};
    if (events[0].revents != 0) std::ignore = ::read(events[0].fd, &signal, sizeof signal);
    if (grants_) grants_->release(std::span(events).subspan(own));
    if (events[2].revents != 0) hear_runner();
    if (events[1].revents != 0) hear_keeper();
    return events[3].revents != 0;
  }

  void hear_keeper() {
    reap_all();  // a job that has just ended keeps its own outcome
    if (const auto frame = receive_frame(shepherd_.keeper)) {
      auto order = decode<KeeperOrder>(*frame);
      if (const auto* stop = std::get_if<Stop>(&order)) obey(*stop);
      if (const auto* retime = std::get_if<Retime>(&order)) limit_ = retime->limit;
      if (const auto* lease = std::get_if<Lease>(&order)) shepherd_.lease = *lease;
      if (auto* call = std::get_if<ToJob>(&order)) obey(std::move(*call));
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
      if (child != main_) continue;
      main_ = 0;
      outcome_.exit_code = exit_code_of(status);
      conclude(
          status == 0 ? State::Completed : State::Failed,
          explained(exit_code_of(status), WIFEXITED(status) ? "" : "it " + describe_end(status)));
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
  Premises premises_{shepherd_, run_};
  const Quarters& quarters_ = premises_.quarters();
  std::optional<Stage>& stage_ = premises_.stage();
  Meter meter_;
  OutputFiles files_;
  pid_t main_ = 0;
  Descriptor runner_;  ///< In place of `main_`, in a job that `braid run` made.
  std::string runner_said_;
  std::optional<Grants> grants_;
  Time launched_ = steady_time();
  bool is_frozen_ = false;
  bool is_stale_ = false;
  bool has_begun_ = false;
  bool cancelled_ = false;
  bool keep_results_ = false;
  bool concluded_ = false;
  Outcome outcome_;
  std::optional<Duration> grace_;  ///< The shortest that it has been given.
  Clock::time_point kill_at_ = Clock::time_point::max();
};

}  // namespace

Outcome watch_attempt(Shepherd& shepherd, const Run& run) { return Watch(shepherd, run).run(); }

}  // namespace braid
