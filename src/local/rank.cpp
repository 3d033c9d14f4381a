// Joins a node, and on the first rank of a cluster its leader, to the MPI link.
#include "local/rank.hpp"

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/protocol/codec.hpp"
#include "common/protocol/heartbeats.hpp"
#include "local/checkpoint.hpp"
#include "local/node/node.hpp"

namespace braid {
namespace {

class Leader {
 public:
  /// The leader's own node is in this process, so its messages skip the link.
  Leader(const ClusterLayout& layout, Link& link, Node& own)
      : name_(layout.name),
        present_(layout.present()),
        heartbeats_(layout.nodes.size()),
        core_(layout),
        link_(link),
        own_(own) {
    link_.on_message(Circle::Leaders,
                     [this](int, std::string_view message) { obey(decode<RootOrder>(message)); });
    link_.on_message(Circle::Cluster, [this](int rank, std::string_view message) {
      receive(rank, decode<NodeReport>(message));
    });
  }

  void receive(int rank, const NodeReport& report) {
    const std::size_t node = present_.at(rank);
    std::visit(Overloaded{[&](const Beat& echo) { heartbeats_.note(node, echo.number); },
                          [](const Packet&) {
                            invariant(false, "a packet goes no further than its station");
                          },
                          [&](const auto& event) { crews_.receive(node, event); }},
               report);
  }

  void speak() {
    auto [reports, orders] = core_.take_effects();
    for (auto& [node, order] : orders) crews_.pass_on(node, std::move(order));
    // Passing a stop on may end an attempt whose other nodes are out of touch.
    std::ranges::move(core_.take_effects().reports, std::back_inserter(reports));
    for (auto& [node, order] : crews_.take_orders()) tell(node, std::move(order));
    for (const auto& report : reports) link_.send(Circle::Leaders, 0, encode(report));
  }

 private:
  void obey(RootOrder order) {
    const Time now = wall_time();
    std::visit(
        Overloaded{
            [&](Checkpoint) {
              speak();
              link_.send(Circle::Leaders, 0,
                         encode(LeaderReport{checkpoint_of(core_, crews_, name_, now)}));
            },
            [&](Shutdown shutdown) {
              speak();
              for (const std::size_t node : present_) tell(node, shutdown);
            },
            [&](Beat beat) {
              speak();  // a stale attempt must hear of its end before its lease is renewed
              Pulse pulse{beat.number};
              for (const std::size_t node : present_) {
                tell(node, beat);
                if (heartbeats_.is_silent(node, beat.number)) pulse.silent.push_back(node);
              }
              link_.send(Circle::Leaders, 0, encode(LeaderReport{std::move(pulse)}));
            },
            [&]<class Order>(Order&& event) { core_.obey(std::forward<Order>(event), now); }},
        std::move(order));
  }

  void tell(std::size_t node, NodeOrder order) {
    const auto rank = std::ranges::lower_bound(present_, node) - present_.begin();
    if (rank == 0) {
      own_.obey(std::move(order));
    } else {
      link_.send(Circle::Cluster, static_cast<int>(rank), encode(order));
    }
  }

  std::string name_;
  std::vector<std::size_t> present_;  ///< The nodes, by their ranks in the cluster.
  Heartbeats heartbeats_;
  Cluster core_;
  Crews crews_{core_};
  Link& link_;
  Node& own_;
};

}  // namespace

int run_rank(World& world, const Hardware& hardware) {
  world.gather(hardware);
  const auto plan = world.share(std::nullopt, {});
  if (!plan) return 0;
  const std::optional<Seat> seat = world.seat(*plan);
  Reactor reactor;
  const auto link = world.split(*plan, reactor);
  // The root gets these signals too, and leads the way out.
  reactor.on_signals({SIGTERM, SIGINT, SIGHUP}, [] {});

  if (!seat) {
    const Station login(reactor, *link, *plan, world.rank(), {});
    for (; !login.has_stopped() || !link->all_sent(); link->flush()) reactor.turn();
    return 0;
  }

  std::optional<Leader> leader;
  Node node(reactor, *link, *plan, *seat, [&](const NodeReport& report) {
    if (leader) {
      leader->receive(0, report);
    } else {
      link->send(Circle::Cluster, 0, encode(report));
    }
  });
  if (seat->node == plan->layout[seat->cluster].present().front()) {
    leader.emplace(plan->layout[seat->cluster], *link, node);
  } else {
    link->on_message(Circle::Cluster,
                     [&](int, std::string_view message) { node.obey(decode<NodeOrder>(message)); });
  }

  while (!node.has_stopped() || !link->all_sent()) {
    reactor.turn();
    if (leader) leader->speak();
    link->flush();
  }
  return 0;
}

}  // namespace braid
