#include "local/keeper/keeper.hpp"

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/os/users.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/flock.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/switchboard.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// How long it waits for the next world when one has ended without a word. Until then it can vouch
/// for what it never launched, and have commands wait at its door.
constexpr Duration world_patience = 10s;
constexpr Duration door_patience = 45s;

class Keeper {
 public:
  Keeper(Descriptor listener, const std::string& name, const std::string& job_socket,
         const std::optional<Charter>& charter)
      : charter_(charter),
        waiting_(reactor_, [this] { stop_waiting(); }),
        flock_(reactor_, charter, job_socket,
               (charter ? charter->state : scratch_root()) / std::filesystem::path(name).filename(),
               [this](std::string_view report) { tell_rank(report); }),
        switchboard_(reactor_, charter.has_value(),
                     [this](Callee callee, uid_t user) {
                       return std::visit([&](auto& each) { return connect(each, user); }, callee);
                     }),
        ranks_(
            reactor_, std::move(listener),
            [this](Descriptor rank) { accept_rank(std::move(rank)); }, callers()) {
    take_callers(jobs_door_, job_socket);
  }

  /// A new rank replaces an old one, which belongs to a world that has ended.
  void accept_rank(Descriptor socket) {
    if (!socket || (charter_ && peer_user(socket.get()) != charter_->ranks_user)) return;
    leave_world();
    rank_.emplace(
        reactor_, std::move(socket), max_keeper_frame,
        [this](std::string_view frame) { obey(frame); }, [this] { lose_rank(); });
    rank_->send(keeper_dialect());
  }

  void run() {
    while ((rank_ && !dismissed_) || waits_until_ || !flock_.holds_nothing() ||
           (keeps_calls_ && switchboard_.has_calls())) {
      if (std::exchange(dismissed_, false)) rank_.reset();
      reactor_.turn();
      for (Packet& packet : switchboard_.take_packets())
        tell_rank(encode(NodeReport{std::move(packet)}));
    }
    flock_.disband();  // only then does the rank learn of the end, from its socket
  }

 private:
  [[nodiscard]] Callers callers() const { return charter_ ? Callers::Anyone : Callers::Own; }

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
    tell_rank(encode(NodeReport{beat}));
    is_reconciled_ |= beat.renews;
    if (beat.renews) flock_.lend({now + beat.policy.lease});
  }

  void open_door() {
    try {
      if (door_name_.empty()) door_.reset();
      if (!door_name_.empty() && !door_) take_callers(door_, door_name_);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): a keeper that has left has it still
    }
  }

  void join_world(const Welcome& welcome) {
    waits_until_.reset();
    last_beat_.reset();
    is_reconciled_ = false;
    // The root takes a job that is in the inventory to have a lease again.
    if (flock_.lease().until == never && lease_length_)
      flock_.lend({steady_time() + *lease_length_});
    in_world_ = keeps_calls_ = true;
    switchboard_.go_on_line(welcome.station);
    door_name_ = !charter_ || is_shared_socket_for("braid-door-", welcome.door) ? welcome.door : "";
    // A login host hears no beat.
    has_served_ |= !welcome.runs_jobs && welcome.station != root_station;
    open_door();
    Inventory inventory = flock_.inventory();
    inventory.is_whole_since = first_epoch_ = std::min(first_epoch_, welcome.epoch);
    tell_rank(encode(NodeReport{std::move(inventory)}));
    if (welcome.runs_jobs) flock_.get_ready();
  }

  void leave_world() {
    in_world_ = false;
    root_socket_.clear();
    switchboard_.go_off_line();
  }

  void shut_down(const Shutdown& order) {
    dismissed_ = true;
    keeps_calls_ = order.jobs_remain;
    door_.reset();
    // Until then, a frozen job may be one that has been rerun.
    if (is_reconciled_) flock_.lend({never});
    leave_world();
  }

  /// What a rank hears before the inventory would be in the inventory too.
  void tell_rank(std::string_view report) {
    if (in_world_) rank_->send(report);
  }

  void take_callers(std::optional<Listener>& door, const std::string& name) {
    door.emplace(
        reactor_, listen_on(name, callers()),
        [this](Descriptor caller) { switchboard_.accept(std::move(caller)); }, callers());
  }

  /// The root knows its callers by their sockets, as it does those on its own host.
  [[nodiscard]] Descriptor connect(ToRoot /*callee*/, uid_t user) const {
    const Disguise caller = Disguise::bare(user);
    Descriptor root = root_socket_.starts_with(ToRoot::prefix)
                          ? connect_at_once(root_socket_, charter_ ? charter_->ranks_user : user)
                          : Descriptor();
    if (!root) fail("{}", between_worlds);
    return root;
  }

  static Descriptor connect(const ToRunner& callee, uid_t user) {
    const Disguise caller = Disguise::bare(user);
    Descriptor runner =
        callee.socket.starts_with(ToRunner::prefix) ? connect_at_once(callee.socket) : Descriptor();
    if (!runner) fail("no braid run waits there");
    return runner;
  }

  Descriptor connect(ToFiles /*callee*/, uid_t user) { return flock_.start_porter(user); }

  Descriptor connect(ToJob& callee, uid_t user) {
    callee.user = user;
    return flock_.connect(callee);
  }

  void obey(std::string_view frame) {
    KeeperOrder order;
    try {
      order = decode<KeeperOrder>(frame);
    } catch (const std::exception&) {
      return;  // it is of a later version's
    }
    std::visit(Overloaded{[&](const Run& run) { flock_.start(run.launch, frame); },
                          [&](const Stop& stop) { flock_.pass_on(stop.attempt, frame); },
                          [&](const Retime& retime) { flock_.retime(retime); },
                          [&](const Stored& stored) { flock_.forget(stored.attempt); },
                          [&](const Beat& beat) { hear(beat); },
                          [&](const Packet& packet) { switchboard_.receive(packet); },
                          [&](const Welcome& welcome) { join_world(welcome); },
                          [&](const RootListens& root) {
                            root_socket_ = root.socket;
                            has_served_ = true;
                          },
                          [&](const Shutdown& shutdown) { shut_down(shutdown); },
                          [](const auto& /*for a shepherd, from its keeper alone*/) {}},
               order);
  }

  const std::optional<Charter>& charter_;
  Reactor reactor_;
  Timer waiting_;
  Flock flock_;
  Switchboard switchboard_;
  Listener ranks_;
  std::optional<Listener> jobs_door_;
  std::optional<Listener> door_;  ///< For commands that are typed on this host.
  std::string door_name_;
  std::string root_socket_;
  std::optional<Channel> rank_;
  std::optional<Time> waits_until_;
  std::optional<Time> last_beat_;
  std::optional<Duration> lease_length_;
  int first_epoch_ = INT_MAX;
  bool has_served_ = false;
  bool is_reconciled_ = false;
  bool in_world_ = false;
  bool keeps_calls_ = true;
  bool dismissed_ = false;
};

}  // namespace

void run_keeper(Descriptor listener, Descriptor rank, const std::string& name,
                const std::optional<Charter>& charter) {
  std::string jobs = socket_name("braid-jobs", name);
  if (charter) jobs = shared_socket(jobs);
  kill_marked(fmt::format("{}={}", JobLine::variable_name, jobs));
  if (!charter) jobs = unguessable_name(jobs);
  become_subreaper();
  Keeper keeper(std::move(listener), name, jobs, charter);
  keeper.accept_rank(std::move(rank));
  keeper.run();
}

}  // namespace braid
