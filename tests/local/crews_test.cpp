#include "local/core/crews.hpp"

#include <gmock/gmock.h>

#include "support/virtual_site.hpp"

namespace braid {
namespace {

using testing::ElementsAre;

/// A leader with three one-core nodes, and a job that needs them all.
class ThreeNodes : public testing::Test {
 protected:
  void launch() {
    for (std::size_t node = 0; node < 3; ++node) crews_.receive(node, Inventory{});
    cluster_.obey(SetSpeeds{{1, 1, 1}}, {});
    cluster_.obey(Start{attempt_, {.request = {.tasks = 3, .most_nodes = 3}}}, {});
  }

  /// The nodes that have been sent this kind of order since the last call.
  template <class Order>
  std::vector<std::size_t> told() {
    auto [reports, orders] = cluster_.take_effects();
    for (const auto& report : reports) {
      if (const auto* each = std::get_if<Ended>(&report)) ended_.push_back(each->outcome);
    }
    for (auto& [node, order] : orders) crews_.pass_on(node, std::move(order));
    std::vector<std::size_t> nodes;
    for (const auto& [node, order] : crews_.take_orders()) {
      if (std::holds_alternative<Order>(order)) nodes.push_back(node);
    }
    return nodes;
  }

  void end_on(std::size_t node, State state) {
    crews_.receive(node, Ended{attempt_, {}, {.state = state, .consumed = {.cpu_seconds = 1}}});
  }

  AttemptId attempt_{JobId{1}};
  Cluster cluster_{cluster_of("c", 3, cores(1))};
  Crews crews_{cluster_};
  std::vector<Outcome> ended_;
};

TEST_F(ThreeNodes, TheCommandStartsLastAndTheNodesAreHeldUntilAllHaveEnded) {
  launch();
  EXPECT_THAT(told<Launch>(), ElementsAre(1, 2));
  crews_.receive(1, Ready{attempt_});
  EXPECT_THAT(told<Launch>(), ElementsAre());
  crews_.receive(2, Ready{attempt_});
  EXPECT_THAT(told<Launch>(), ElementsAre(0));

  end_on(0, State::Completed);
  EXPECT_THAT(told<Stop>(), ElementsAre(1, 2));
  end_on(1, State::Completed);
  EXPECT_EQ(cluster_.offer().free_cores(), 0);
  end_on(2, State::Completed);
  end_on(2, State::Completed);
  told<Stop>();
  ASSERT_EQ(ended_.size(), 1);
  EXPECT_EQ(ended_[0].consumed.cpu_seconds, 3);
  EXPECT_EQ(cluster_.offer().free_cores(), 3);
}

TEST_F(ThreeNodes, TheCommandNeverStartsIfANodeFails) {
  launch();
  told<Launch>();
  end_on(1, State::NodeFail);
  crews_.receive(2, Ready{attempt_});
  EXPECT_THAT(told<Launch>(), ElementsAre());
  end_on(2, State::NodeFail);
  told<Stop>();
  EXPECT_EQ(ended_.at(0).state, State::NodeFail);
}

TEST_F(ThreeNodes, AJobWhoseFirstNodeWasNeverToldOfItIsVoid) {
  const Placement own{.nodes = "c-1,c-2,c-3", .resources = cores(1)};
  crews_.receive(0, Inventory{.is_whole_since = attempt_.epoch});
  crews_.receive(1, Inventory{.is_whole_since = attempt_.epoch});
  crews_.receive(2, Inventory{.running = {{attempt_, own}}, .is_whole_since = attempt_.epoch});
  EXPECT_THAT(told<Stop>(), ElementsAre(2));
  end_on(2, State::Completed);
  told<Stop>();
  EXPECT_TRUE(ended_.at(0).is_void);
}

TEST_F(ThreeNodes, AJobThatOneKeeperLostOverARestartIsStoppedOnTheOthers) {
  const Inventory held{.running = {{attempt_, {.nodes = "c-1,c-2,c-3", .resources = cores(1)}}}};
  crews_.receive(0, held);
  crews_.receive(1, Inventory{});
  crews_.receive(2, held);
  EXPECT_THAT(told<Stop>(), ElementsAre(0, 2));
  end_on(0, State::Failed);
  end_on(2, State::NodeFail);
  told<Stop>();
  EXPECT_EQ(ended_.at(0).state, State::NodeFail);
}

}  // namespace
}  // namespace braid
