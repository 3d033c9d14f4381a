#include "local/keeper/keeper.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/cgroup.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/switchboard.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// Idle shepherds wait this long for more work. One always stays.
constexpr Duration shepherd_patience = 30s;

/// How long it waits for the next world when one has ended without a word. Until then it can vouch
/// for what it never launched, and have commands wait at its door.
constexpr Duration world_patience = 10s;
constexpr Duration door_patience = 45s;

class Keeper {
 public:
  Keeper(Descriptor listener, std::string job_socket)
      : retirement_(reactor_, [this] { retire_spares(); }),
        waiting_(reactor_, [this] { stop_waiting(); }),
        job_socket_(std::move(job_socket)),
        switchboard_(reactor_, [this](const Callee& callee) {
          return std::visit([&](const auto& each) { return connect(each); }, callee);
        }) {
    reactor_.on_signals({SIGCHLD}, [this] { reap_children(); });
    accept_rank(accept_on(listener.get()));
    ranks_.emplace(reactor_, std::move(listener),
                   [this](Descriptor rank) { accept_rank(std::move(rank)); });
    take_callers(jobs_door_, job_socket_);
  }

  void run() {
    while ((rank_ && !dismissed_) || waits_until_ || !running_.empty() || !results_.empty() ||
           (keeps_calls_ && switchboard_.has_calls())) {
      if (std::exchange(dismissed_, false)) rank_.reset();
      reactor_.turn();
      for (Packet& packet : switchboard_.take_packets()) tell_rank(std::move(packet));
    }
    // The rank learns of the end from its socket, after the shepherds have cleaned up.
    for (const pid_t porter : porters_) ::kill(porter, SIGTERM);
    shepherds_.clear();
    while (::wait(nullptr) > 0 || errno == EINTR) {
    }
  }

 private:
  struct Running {
    Placement placement;
    pid_t shepherd = 0;
  };

  /// A new rank replaces an old one, which belongs to a world that has ended.
  void accept_rank(Descriptor socket) {
    if (!socket) return;
    leave_world();
    rank_.emplace(
        reactor_, std::move(socket), max_keeper_frame,
        [this](std::string_view frame) { obey(frame); }, [this] { lose_rank(); });
    rank_->send(keeper_dialect());
  }

  void lose_rank() {
    const bool had_joined = in_world_;
    rank_.reset();
    leave_world();
    if (!has_served_) door_.reset();
    if (!had_joined || !has_served_) return;
    waits_until_ = steady_time() + (door_ ? door_patience : world_patience);
    waiting_.fire_within(world_patience);
  }

  void stop_waiting() {
    if (!waits_until_) return;
    if (const Duration left = *waits_until_ - steady_time(); left > Duration{}) {
      waiting_.fire_within(left);
      return;
    }
    waits_until_.reset();
    door_.reset();
  }

  /// Beats that come after a silence may be long stale. Dropping the rank brings a new world.
  void hear(const Beat& beat) {
    const Time now = steady_time();
    if (last_beat_ && now - *last_beat_ > beat.policy.timeout) {
      lose_rank();
      return;
    }
    last_beat_ = now;
    lease_length_ = beat.policy.lease;
    has_served_ |= beat.is_serving;
    open_door();
    tell_rank(beat);
    is_reconciled_ |= beat.renews;
    if (beat.renews) lend({now + beat.policy.lease});
  }

  void lend(Lease lease) {
    lease_ = lease;
    const std::string order = encode(KeeperOrder{lease});
    for (const auto& [id, running] : running_) send_to(running.shepherd, order);
  }

  void open_door() {
    try {
      if (door_name_.empty()) door_.reset();
      if (!door_name_.empty() && !door_) take_callers(door_, door_name_);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): a keeper that has left the site has
                                // it still
    }
  }

  void join_world(const Welcome& welcome) {
    waits_until_.reset();
    last_beat_.reset();
    is_reconciled_ = false;
    // The root takes a job that is in the inventory to have a lease again.
    if (lease_.until == never && lease_length_) lend({steady_time() + *lease_length_});
    in_world_ = keeps_calls_ = true;
    switchboard_.go_on_line(welcome.station);
    door_name_ = welcome.door;
    has_served_ |=
        !welcome.runs_jobs && welcome.station != root_station;  // a login host is not told
    open_door();
    first_epoch_ = std::min(first_epoch_, welcome.epoch);
    Inventory inventory{.is_whole_since = first_epoch_};
    for (const auto& [id, running] : running_) inventory.running.push_back({id, running.placement});
    for (const auto& [id, ended] : results_) inventory.ended.push_back(ended);
    tell_rank(std::move(inventory));
    if (!welcome.runs_jobs || !shepherds_.empty()) return;
    cgroups_ = claim_delegated_cgroup();
    idle_.push_back(hire());
  }

  void leave_world() {
    in_world_ = false;
    root_socket_.clear();
    switchboard_.go_off_line();
  }

  /// What a rank hears before the inventory would be in the inventory too.
  void tell_rank(const NodeReport& report) {
    if (in_world_) rank_->send(encode(report));
  }

  void take_callers(std::optional<Listener>& door, const std::string& name) {
    door.emplace(reactor_, listen_on(name),
                 [this](Descriptor caller) { switchboard_.accept(std::move(caller)); });
  }

  [[nodiscard]] Descriptor connect(ToRoot /*callee*/) const {
    Descriptor root = root_socket_.empty() ? Descriptor() : connect_to(root_socket_);
    if (!root) fail("{}", between_worlds);
    return root;
  }

  Descriptor connect(ToFiles /*callee*/) {
    auto [ours, theirs] = socket_pair();
    porters_.insert(spawn({.arguments = {installed("libexec/braid/braid-files"), job_socket_},
                           .environment = Environment::current(),
                           .descriptors = {theirs.get(), -1, -1}}));
    return std::move(ours);
  }

  static Descriptor connect(const ToRunner& callee) {
    Descriptor runner =
        callee.socket.starts_with(ToRunner::prefix) ? connect_to(callee.socket) : Descriptor();
    if (!runner) fail("no braid run waits there");
    return runner;
  }

  Descriptor connect(const ToJob& callee) {
    const auto running = running_.find(callee.attempt);
    Descriptor shepherd = running == running_.end()
                              ? Descriptor()
                              : connect_to(shepherd_sockets_[running->second.shepherd]);
    if (!shepherd) fail("the job has ended there");
    pass_on(callee.attempt, encode(KeeperOrder{callee}));
    return shepherd;
  }

  void obey(std::string_view frame) {
    std::visit(Overloaded{[&](const Run& run) { start(run.launch, frame); },
                          [&](const Stop& stop) { pass_on(stop.attempt, frame); },
                          [&](const Retime& order) {
                            if (running_.contains(order.attempt))
                              running_.at(order.attempt).placement.time_limit = order.limit;
                            pass_on(order.attempt, frame);
                          },
                          [](const auto&) {
                            invariant(false, "a rank sends no order that is for a shepherd alone");
                          },
                          [&](const Beat& beat) { hear(beat); },
                          [&](const Packet& packet) { switchboard_.receive(packet); },
                          [&](const Stored& stored) { results_.erase(stored.attempt); },
                          [&](const Welcome& welcome) { join_world(welcome); },
                          [&](const RootListens& root) {
                            root_socket_ = root.socket;
                            has_served_ = true;
                          },
                          [&](const Shutdown& order) {
                            dismissed_ = true;
                            keeps_calls_ = order.jobs_remain;
                            door_.reset();
                            // Until then, a frozen job may be one that has been rerun.
                            if (is_reconciled_) lend({never});
                            leave_world();
                          }},
               decode<KeeperOrder>(frame));
  }

  void pass_on(const AttemptId& attempt, std::string_view frame) {
    const auto running = running_.find(attempt);
    if (running != running_.end()) send_to(running->second.shepherd, frame);
  }

  void start(const Launch& launch, std::string_view frame) {
    if (running_.contains(launch.attempt) || results_.contains(launch.attempt)) return;
    Running& running = running_[launch.attempt] = {launch.placement};
    try {
      if (idle_.empty()) idle_.push_back(hire());
    } catch (const Failure& failure) {
      lose(launch.attempt, failure.what());
      return;
    }
    running.shepherd = idle_.back();
    idle_.pop_back();
    send_to(running.shepherd, encode(KeeperOrder{lease_}));
    send_to(running.shepherd, frame);
  }

  pid_t hire() {
    auto [ours, theirs] = socket_pair();
    const std::string name = unguessable_name("braid-shepherd");
    const Descriptor callers = listen_on(name);
    // By this name it is the keeper's own build, even after an upgrade has replaced the file.
    const pid_t pid = spawn({.arguments = {"/proc/self/exe", "--shepherd", job_socket_, cgroups_},
                             .environment = Environment::current(),
                             .descriptors = {theirs.get(), -1, -1, callers.get()}});
    shepherd_sockets_[pid] = name;
    shepherds_.try_emplace(
        pid, reactor_, std::move(ours), max_keeper_frame,
        [this, pid](std::string_view frame) { hear(pid, frame); }, [this, pid] { dismiss(pid); });
    return pid;
  }

  void send_to(pid_t shepherd, std::string_view frame) {
    if (const auto found = shepherds_.find(shepherd); found != shepherds_.end())
      found->second.send(frame);
  }

  void hear(pid_t shepherd, std::string_view frame) {
    const auto report = decode<NodeReport>(frame);
    if (const auto* ended = std::get_if<Ended>(&report)) {
      keep_result(*ended);
      idle_.push_back(shepherd);
      if (idle_.size() > 1) retirement_.fire_within(shepherd_patience);
    }
    if (in_world_) rank_->send(frame);
  }

  void keep_result(const Ended& ended) {
    results_[ended.attempt] = ended;
    running_.erase(ended.attempt);
  }

  void lose(AttemptId id, std::string reason) {
    const Ended ended{id,
                      running_.at(id).placement,
                      {.state = State::NodeFail, .reason = std::move(reason), .end = wall_time()}};
    keep_result(ended);
    tell_rank(ended);
  }

  void dismiss(pid_t shepherd) {
    shepherds_.erase(shepherd);
    std::erase(idle_, shepherd);
    reap_children();
  }

  void retire_spares() {
    for (; idle_.size() > 1; idle_.pop_back()) shepherds_.erase(idle_.back());
  }

  /// A shepherd that dies leaves its job's processes to the keeper. The attempt is reported lost
  /// only when they are all gone, so that it never runs beside its own rerun.
  void reap_children() {
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
      porters_.erase(child);
      shepherd_sockets_.erase(child);
    }
    std::vector<AttemptId> unwatched;
    for (const auto& [id, running] : running_) {
      if (!shepherds_.contains(running.shepherd)) unwatched.push_back(id);
    }
    if (unwatched.empty()) return;
    auto strays = children_of(::getpid());
    std::erase_if(strays, [&](pid_t child) {
      return shepherds_.contains(child) || porters_.contains(child);
    });
    for (const pid_t stray : strays) ::kill(stray, SIGKILL);
    if (!strays.empty()) return;
    for (const AttemptId& id : unwatched) {
      if (!cgroups_.empty())
        ::rmdir(Cgroup::of_shepherd(cgroups_, running_.at(id).shepherd).c_str());
      lose(id, "the process that watched it died");
    }
  }

  Reactor reactor_;
  Timer retirement_;
  Timer waiting_;
  std::string job_socket_;
  std::string root_socket_;
  std::filesystem::path cgroups_;
  Switchboard switchboard_;
  std::optional<Listener> ranks_;
  std::optional<Listener> jobs_door_;
  std::optional<Listener> door_;  ///< For commands that are typed on this host.
  std::set<pid_t> porters_;
  std::map<pid_t, std::string> shepherd_sockets_;
  std::optional<Time> waits_until_;
  std::optional<Time> last_beat_;
  Lease lease_;
  std::optional<Duration> lease_length_;
  std::string door_name_;
  int first_epoch_ = INT_MAX;
  bool has_served_ = false;
  bool is_reconciled_ = false;
  bool in_world_ = false;
  bool keeps_calls_ = true;
  std::optional<Channel> rank_;
  bool dismissed_ = false;
  std::map<pid_t, Channel> shepherds_;
  std::vector<pid_t> idle_;
  std::map<AttemptId, Running> running_;
  std::map<AttemptId, Ended> results_;
};

}  // namespace

void run_keeper(Descriptor listener, const std::string& name) {
  const std::string jobs = socket_name("braid-jobs", name);
  kill_marked(fmt::format("{}={}", JobLine::variable_name, jobs));
  become_subreaper();
  raise_descriptor_limit();
  Keeper(std::move(listener), unguessable_name(jobs)).run();
}

}  // namespace braid
