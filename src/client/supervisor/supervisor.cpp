#include "client/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "client/supervisor/launcher.hpp"
#include "client/supervisor/roster.hpp"
#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/base/text.hpp"
#include "common/os/reactor.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// A launch that has not reached the root by then may be waiting for a host.
constexpr Duration launch_patience = 5s;

/// What is known of one launch.
struct World {
  pid_t launcher = 0;
  std::vector<std::string> hosts;  ///< By rank.
  off_t log_start = 0;
  Time launched = steady_time();
  Time last_heard = launched;
  pid_t root = 0;
  bool served = false;
  bool checked = false;    ///< Whether its hosts have been tried one by one.
  bool explained = false;  ///< Whether it is known why it ended.
  std::optional<Time> over_since;
  std::optional<int> status;
  std::optional<std::string> refusal;
};

class Supervisor {
 public:
  Supervisor(const RunDirectory& directory, Brief brief, Descriptor starter)
      : directory_(directory),
        brief_(std::move(brief)),
        starter_(std::move(starter)),
        tick_(reactor_, [] {}),
        listener_(reactor_, listen_on(socket_),
                  [this](Descriptor root) { greet(std::move(root)); }) {
    brief_.supervisor = ::getpid();
    reactor_.on_signals({SIGCHLD}, [] {});
    reactor_.on_signals({SIGTERM, SIGINT, SIGHUP}, [this] {
      finished_ = true;
      if (root_) root_->send(encode(SupervisorOrder{StandDown{}}));
      if (!world_.served) end_world();
    });
  }

  void run() {
    for (int failures = 0, false_starts = 0; !finished_;) {
      live_once();
      const bool was_stable =
          world_.served && (world_.explained || steady_time() - world_.launched > 1min);
      failures = was_stable ? 0 : failures + 1;
      false_starts = world_.served ? 0 : false_starts + 1;
      if (!finished_ && !world_.explained) explain_end();
      if (starter_ && false_starts > 10)
        fail("no launch has worked; {} says why", directory_.log().string());
      // A world that served is soon replaced, however often that is. One that cannot start waits
      // longer.
      const Duration rest = world_.served ? std::clamp<Duration>((failures - 20) * 100ms, 0s, 500ms)
                                          : std::clamp<Duration>((false_starts - 2) * 1s, 0s, 30s);
      pause_until(steady_time() + rest);
    }
    abandon_trial_ = true;
    if (starter_) fail("it was stopped while it started");
  }

  void tell_starter(std::string_view verdict) {
    if (starter_) send_frame(std::exchange(starter_, {}).get(), verdict);
  }

 private:
  [[nodiscard]] Duration timeout() const { return brief_.site.policy.failure.timeout; }

  void pause_until(Time time) {
    while (!finished_ && steady_time() < time) turn(time - steady_time());
  }

  void turn(Duration longest) {
    tick_.fire_within(longest);
    reactor_.turn();
  }

  void launch() {
    if (const auto endpoint = directory_.endpoint();
        !starter_ && endpoint && endpoint->host != host_name()) {
      fail("host {} has taken the site over", endpoint->host);
    }
    world_ = {.hosts = hosts_by_rank(brief_.site, host_name(), roster_.absent())};
    if (!has_a_node(brief_.site, roster_.absent())) {
      const auto& [host, reason] = *roster_.absent().begin();
      if (starter_) fail("no node can be used; host {}: {}", host, reason);
    }
    Command launcher = launcher_for(world_.hosts, directory_, socket_);
    launcher.descriptors = {-1, STDOUT_FILENO, STDERR_FILENO};
    world_.log_start = ::lseek(STDERR_FILENO, 0, SEEK_END);
    world_.launcher = spawn(launcher);
  }

  void live_once() {
    try {
      launch();
    } catch (const Failure& failure) {
      const auto endpoint = directory_.endpoint();
      if (starter_ || (endpoint && endpoint->host != host_name())) throw;
      log_line(failure.what());
      world_.explained = true;
      return;
    }
    while (!world_.status || root_) {
      turn(world_.over_since ? 100ms : 1s);
      if (int status = 0; !world_.status && ::waitpid(world_.launcher, &status, WNOHANG) > 0) {
        world_.status = status;
        end_world();
      }
      watch(steady_time());
    }
  }

  void watch(Time now) {
    if (world_.over_since) {
      // mpirun cleans up after itself, but may wait for ever on a host that is gone.
      if (now - *world_.over_since < (finished_ ? 5s : 1s)) return;
      if (!world_.status) ::kill(world_.launcher, SIGKILL);
      if (root_) ::kill(world_.root, SIGKILL);
    } else if (world_.served && now - world_.last_heard > std::max<Duration>(4 * timeout(), 20s)) {
      log_line("the root has stopped answering");
      end_world();
    } else if (take_trial(now)) {
      world_.explained = true;
      end_world();
    } else if (world_.root == 0 && !world_.checked && now - world_.launched > launch_patience) {
      world_.checked = begin_trial(other_hosts(world_.hosts));
    } else if (world_.served && now >= next_trial_) {
      begin_trial(roster_.due(now));
    }
  }

  void end_world() {
    if (world_.over_since) return;
    world_.over_since = steady_time();
    if (!world_.status) ::kill(world_.launcher, SIGTERM);
  }

  /// False if one is under way already.
  bool begin_trial(std::set<std::string> hosts) {
    if (trial_.valid()) return false;
    if (hosts.empty()) return true;
    abandon_trial_ = false;
    trial_ = std::async(std::launch::async, [this, hosts = std::move(hosts),
                                             patience = std::clamp<Duration>(timeout(), 5s, 10s)] {
      auto verdicts = try_hosts(hosts, patience, [this] { return abandon_trial_.load(); });
      reactor_.post([] {});
      return verdicts;
    });
    return true;
  }

  /// Whether a trial has just ended that changes who is in the world.
  bool take_trial(Time now) {
    if (!trial_.valid() || trial_.wait_for(0s) != std::future_status::ready) return false;
    next_trial_ = now + std::min<Duration>(timeout(), 15s);
    bool changed = false;
    for (const auto& [host, fault] : trial_.get()) {
      const bool is_out = roster_.absent().contains(host);
      if (is_out && !fault) {
        log_line(fmt::format("host {} answers again", host));
        roster_.take_back(host);
        changed = true;
      } else if (!is_out && fault && world_.root == 0) {
        leave_out(host, *fault);
        changed = true;
      }
    }
    return changed;
  }

  /// Returns whether it changed who is in the world.
  bool await_trial() {
    while (trial_.valid() && !finished_) {
      if (take_trial(steady_time())) return true;
      if (trial_.valid()) turn(100ms);
    }
    return false;
  }

  void leave_out(const std::string& host, const std::string& reason) {
    log_line(fmt::format("leaving host {} out: {}", host, reason));
    roster_.leave_out(host, reason, timeout(), steady_time());
  }

  /// For a world that has ended with no word of why.
  void explain_end() {
    const std::string log = log_since(directory_, world_.log_start);
    if (world_.served) {
      log_line("the world has ended; starting another");
      const auto host = host_that_died(log, other_hosts(world_.hosts));
      if (host) roster_.blame(*host, timeout(), steady_time());
      return;
    }
    if (!world_.refusal && world_.root == 0) {
      if (await_trial()) return;
      if (!world_.checked && begin_trial(other_hosts(world_.hosts)) && await_trial()) return;
    }
    const std::string reason =
        world_.refusal.value_or(launch_failure(log, directory_, *world_.status));
    if (starter_) throw Failure(reason);
    log_line("cannot start: " + reason);
    if (!last_good_) return;
    log_line("going back to the site as it was before the reload");
    brief_.site = *std::exchange(last_good_, std::nullopt);
  }

  void greet(Descriptor socket) {
    if (world_.root != 0 || world_.over_since) return;
    world_.root = peer_process(socket.get());
    abandon_trial_ = true;
    brief_.absent = roster_.absent();
    root_.emplace(
        reactor_, std::move(socket), max_site_frame,
        [this](std::string_view frame) { hear(decode<RootNews>(frame)); },
        [this] {
          root_.reset();
          // After a stop or a refusal, mpirun ends by itself.
          if (finished_ || world_.refusal)
            world_.over_since = world_.over_since.value_or(steady_time() + 3s);
          // Otherwise it gets a moment to say which rank died.
          if (!world_.explained) world_.over_since = world_.over_since.value_or(steady_time());
          end_world();
        });
    root_->send(encode(SupervisorOrder{brief_}));
  }

  void hear(RootNews news) {
    world_.last_heard = steady_time();
    std::visit(Overloaded{[&](Serving) {
                            world_.served = true;
                            brief_.is_first = brief_.take_over = false;
                            last_good_.reset();
                            tell_starter("");
                          },
                          [&](const Unusable& unusable) {
                            for (const auto& [rank, reason] : unusable.ranks) {
                              const std::string& host = world_.hosts.at(rank);
                              if (!roster_.absent().contains(host)) leave_out(host, reason);
                            }
                            world_.explained = true;
                          },
                          [&](Reloaded& reloaded) {
                            Site before = std::exchange(brief_.site, std::move(reloaded.site));
                            if (!reloaded.needs_new_world) return;
                            last_good_ = std::move(before);
                            roster_.clear();
                            world_.explained = true;
                          },
                          [&](Refusal& refusal) { world_.refusal = std::move(refusal.message); },
                          [&](Finished) { finished_ = true; }},
               news);
  }

  const RunDirectory& directory_;
  Brief brief_;
  std::optional<Site> last_good_;  ///< Until a reloaded site has served.
  Descriptor starter_;
  Reactor reactor_;
  Timer tick_;
  std::string socket_ = unguessable_name("braid-supervisor");
  Listener listener_;
  std::optional<Channel> root_;
  Roster roster_;
  World world_;
  std::atomic<bool> abandon_trial_ = false;
  std::future<Verdicts> trial_;
  Time next_trial_;
  bool finished_ = false;
};

}  // namespace

int supervise(const RunDirectory& directory, Brief brief, Descriptor starter) {
  Supervisor supervisor(directory, std::move(brief), std::move(starter));
  try {
    const Descriptor lock = directory.lock(RunDirectory::Holder::Supervisor);
    supervisor.run();
    return 0;
  } catch (const std::exception& error) {
    log_line(fmt::format("giving up: {}", error.what()));
    supervisor.tell_starter(error.what());
    return 1;
  }
}

}  // namespace braid
