// The root's loop. Each turn handles what has arrived, runs a pass, commits, and only then speaks.
#include "global/root.hpp"

#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/base/text.hpp"
#include "common/mpi/station.hpp"
#include "common/protocol/codec.hpp"
#include "global/mail.hpp"
#include "global/overseer.hpp"
#include "global/payloads.hpp"
#include "global/preparation.hpp"
#include "global/service/service.hpp"
#include "global/vigil.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// How long a record that no message waits for may go unsynced.
constexpr Duration lazy_commit_delay = 1s;

/// Timers do not follow a step of the wall clock, so a distant pass is neared in stages.
constexpr Duration longest_sleep = 1min;

/// How long `down` waits for jobs that will not die. Their keepers then keep them.
constexpr Duration drain_patience = 30s;

class Root {
 public:
  Root(Reactor& reactor, Link& link, const Plan& plan, Preparation& prepared, Overseer& overseer)
      : reactor_(reactor),
        link_(link),
        overseer_(overseer),
        station_(reactor, link, plan, 0, {}),
        state_(prepared.directory, *prepared.store, prepared.site, prepared.layout,
               std::move(prepared.ranks), wall_time()),
        probing_(state_, prepared.problem),
        checkpoints_(reactor, state_, prepared.site.checkpoint_interval),
        service_(reactor, state_, probing_, checkpoints_,
                 [this](ClientId client, const StopSite& request) {
                   stoppers_.push_back(client);
                   begin_stop(request.keep_jobs);
                 }),
        commit_timer_(reactor, [this] { state_.store.commit(); }),
        drain_timer_(reactor, [this] { waits_for_jobs_ = false; }),
        pass_timer_(reactor, [] {}),
        vigil_(reactor, state_, overseer, [this] { look_around(); }) {
    state_.is_supervised = overseer.is_there();
    link_.on_message(Circle::Leaders, [this](int rank, std::string_view message) {
      receive(vigil_.led().at(rank - 1), decode<LeaderReport>(message));
    });
    // mpirun allows only a second after passing a signal on, which is too little to stop jobs.
    reactor_.on_signals({SIGTERM, SIGINT, SIGHUP}, [this] {
      // Under a supervisor, they come from an mpirun that has lost a rank.
      if (overseer_.is_there()) std::_Exit(1);
      begin_stop(true);
    });
  }

  void run() {
    while (!station_.has_stopped() || !link_.all_sent()) {
      reactor_.turn();
      if (phase_ == Phase::Serving) pass();
      state_.settle();
      advance_phase();
      service_.waiters().wake();
      commit_and_speak();
    }
    reactor_.post([] {});
    reactor_.turn();  // writes the last replies
  }

 private:
  enum class Phase : std::uint8_t { Reconciling, Rating, Serving, Draining, Saving, Stopped };

  void receive(std::size_t cluster, const LeaderReport& report) {
    std::visit(Overloaded{[&](const Pulse& pulse) { vigil_.hear(cluster, pulse); },
                          [&](const Measured& measured) { probing_.receive(measured); },
                          [&](const Segment& segment) { checkpoints_.receive(segment); },
                          [&](const auto& event) {
                            state_.scheduler.receive(cluster, event, wall_time());
                          }},
               report);
    state_.settle();
    if (std::holds_alternative<Inventory>(report)) vigil_.note_reconciled(cluster);
  }

  void look_around() {
    const auto endpoint = announced_ ? state_.directory.endpoint() : std::nullopt;
    if (endpoint && endpoint->socket != service_.clients().socket_name())
      fail("host {} has taken the site over", endpoint->host);
    if (overseer_.wants_a_stop()) begin_stop(true);
    state_.is_supervised = overseer_.is_there();
    // With no supervisor, the site is better off without a login host than ended.
    if (overseer_.is_there()) vigil_.miss(station_.call_roll());
    state_.headroom.has_room();
    state_.store.forget_environments(wall_time() - state_.site.keep_environment);
  }

  void pass() {
    const Time now = wall_time();
    const Time end = state_.site.end.value_or(never);
    if (now >= end) {
      log_line("stopping, since the Slurm job is about to end");
      begin_stop(false);
      return;
    }
    state_.scheduler.pass(now);
    if (const Time next = std::min(state_.scheduler.next_pass(), end); next != never) {
      pass_timer_.fire_within(std::min(next - now, longest_sleep));
    }
  }

  void advance_phase() {
    if (phase_ == Phase::Reconciling && vigil_.all_reconciled()) {
      phase_ = Phase::Rating;
      probing_.rate_new_nodes();
    }
    if (phase_ == Phase::Rating && state_.scheduler.all_offered() && station_.all_present())
      open_for_jobs();
    if (phase_ == Phase::Draining && (!waits_for_jobs_ || state_.scheduler.attempts().size() ==
                                                              state_.scheduler.stranded().size())) {
      phase_ = Phase::Saving;
      checkpoints_.stop();
      checkpoints_.refresh(
          [this](const Checkpoints::Result& result) { finish_stop(result.error); });
    }
  }

  void open_for_jobs() {
    const auto nodes = probing_.node_views();
    const bool is_first_world = !overseer_.brief() || overseer_.brief()->is_first;
    if (is_first_world &&
        std::ranges::none_of(nodes, [](const NodeView& node) { return node.speed.has_value(); })) {
      fail("no node could be rated ({}: {}); mend that, or give speed in the site file",
           nodes.front().name, nodes.front().reason.value_or(""));
    }
    phase_ = Phase::Serving;
    const auto announce = [this, count = std::ssize(nodes)] {
      state_.directory.announce({host_name(), service_.clients().socket_name(),
                                 state_.directory.door(state_.site.sharing.has_value())});
      station_.tell(RootListens{service_.clients().socket_name()});
      announced_ = true;
      vigil_.note_serving();
      log_line(fmt::format("ready: epoch {}, {} in {}", state_.store.epoch(),
                           counted(count, "node"),
                           counted(std::ssize(state_.scheduler.layout()), "cluster")));
    };
    // usage.h5 is there from the first start on, but a long history must not hold up a restart.
    const bool is_first = !std::filesystem::exists(state_.directory.usage());
    if (!is_first) announce();
    checkpoints_.refresh([is_first, announce](const auto&) {
      if (is_first) announce();
    });
    reactor_.post([] {});  // a turn for the first pass
  }

  void begin_stop(bool keep_jobs) {
    if (phase_ >= Phase::Draining) return;
    phase_ = Phase::Draining;
    waits_for_jobs_ = !keep_jobs;
    if (keep_jobs) return;
    stopped_jobs_ = std::ssize(state_.scheduler.attempts());
    state_.scheduler.requeue_running();
    drain_timer_.fire_within(drain_patience);
  }

  void finish_stop(const std::optional<std::string>& error) {
    phase_ = Phase::Stopped;
    vigil_.stop();
    const std::int64_t left = std::ssize(state_.scheduler.attempts());
    state_.scheduler.suspend_leases();
    state_.settle();
    state_.store.commit();
    overseer_.tell(Finished{});
    state_.order_all(Shutdown{left > 0});
    station_.stop_all(Shutdown{left > 0});
    state_.directory.withdraw_endpoint();
    for (const ClientId client : stoppers_) {
      service_.clients().reply(
          client, Stopped{overseer_.is_there() ? overseer_.brief()->supervisor : ::getppid(),
                          std::max<std::int64_t>(0, stopped_jobs_ - left), left, error});
    }
    log_line("stopped");
  }

  void commit_and_speak() {
    if (state_.outbox.empty() && state_.notices.empty() && !service_.clients().has_replies()) {
      if (state_.store.has_uncommitted()) commit_timer_.fire_within(lazy_commit_delay);
    } else {
      state_.store.commit();
    }
    if (const auto reloaded = std::exchange(state_.reloaded, std::nullopt)) {
      if (reloaded->needs_new_world) overseer_.end_world(*reloaded);
      overseer_.tell(*reloaded);
    }
    const auto& led = vigil_.led();
    for (auto& [cluster, order] : std::exchange(state_.outbox, {})) {
      const auto leader = std::ranges::lower_bound(led, cluster);
      if (leader == led.end() || *leader != cluster) continue;
      if (auto* start = std::get_if<Start>(&order)) start->payload = payloads_.of(start->attempt);
      link_.send(Circle::Leaders, static_cast<int>(leader - led.begin()) + 1, encode(order));
    }
    link_.flush();
    service_.clients().release_replies();
    mail_.send();
  }

  Reactor& reactor_;
  Link& link_;
  Overseer& overseer_;
  Station station_;
  RootState state_;
  Probing probing_;
  Checkpoints checkpoints_;
  Service service_;
  Timer commit_timer_;
  Timer drain_timer_;
  Timer pass_timer_;
  Vigil vigil_;
  bool announced_ = false;
  Phase phase_ = Phase::Reconciling;
  Mail mail_{reactor_, state_};
  Payloads payloads_{state_.store};
  std::vector<ClientId> stoppers_;
  bool waits_for_jobs_ = false;
  std::int64_t stopped_jobs_ = 0;
};

}  // namespace

int run_root(World& world, const Hardware& hardware, const RootOptions& options) {
  Overseer overseer(options.supervisor);
  const std::vector<RankReport> ranks = world.gather(hardware);
  const Unusable outcasts{world.unreachable_ranks(ranks)};
  if (!outcasts.ranks.empty() && overseer.is_there()) overseer.end_world(outcasts);

  std::optional<Preparation> prepared;
  try {
    if (!outcasts.ranks.empty()) throw Failure(outcasts.ranks.front().second);
    prepared.emplace(options, overseer.brief(), ranks);
  } catch (const std::exception& error) {
    // The other ranks are told to leave quietly, so that this is the only message.
    fmt::print(stderr, "braidd: {}\n", printable(error.what()));
    overseer.tell(Refusal{error.what()});
    world.share(std::nullopt, ranks);
    return 1;
  }

  const auto plan = world.share(
      Plan{prepared->layout, prepared->site_id(),
           prepared->directory.door(prepared->site.sharing.has_value()), prepared->store->epoch()},
      prepared->ranks);
  Reactor reactor;
  const auto link = world.split(*plan, reactor);
  try {
    Root(reactor, *link, *plan, *prepared, overseer).run();
  } catch (const std::exception&) {
    // If it was the disk that failed, the next root has this room.
    Headroom(prepared->directory.path()).drop_ballast();
    throw;
  }
  return 0;
}

}  // namespace braid
