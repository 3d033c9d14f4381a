// What becomes of an attempt when messages cross, repeat or follow a restart.
#include "global/core/share_report.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

constexpr Time restart = VirtualSite::origin;
constexpr AttemptId earlier{.job = JobId{1}, .epoch = 1};

template <class Kind, class List>
std::vector<Kind> all_of_kind(const List& list) {
  std::vector<Kind> found;
  for (const auto& element : list) {
    if constexpr (requires { element.second; }) {
      if (const auto* each = std::get_if<Kind>(&element.second)) found.push_back(*each);
    } else if (const auto* each = std::get_if<Kind>(&element)) {
      found.push_back(*each);
    }
  }
  return found;
}

/// A root in its second epoch, whose store says that one attempt was running.
class Restarted : public testing::Test {
 protected:
  void restore(const std::string& node, bool requeue = true, std::optional<State> stop_as = {}) {
    placement_.nodes = node;
    root_.add({.id = earlier.job,
               .user = "u",
               .spec = {.account = "u", .requeue = requeue},
               .running = {{earlier, "c", placement_, stop_as}}},
              restart);
  }

  Placement placement_{.resources = {1}, .speed = 1, .start = restart - 1h};
  Scheduler root_{{cluster_of("c", 1, {1, gibibyte})}, {}, 2, restart - 10min};
};

TEST_F(Restarted, AnAttemptThatItsKeeperStillHasGoesOn) {
  restore("c-1");
  root_.receive(0, Inventory{.running = {{earlier, placement_}}}, restart);
  EXPECT_TRUE(root_.attempts().contains(earlier));
  EXPECT_TRUE(root_.take_effects().orders.empty());
}

TEST_F(Restarted, AnAttemptThatIsGoneWaitsAgainAndIsNotCharged) {
  restore("c-1");
  root_.receive(0, Inventory{}, restart);
  const AttemptEnded lost = all_of_kind<AttemptEnded>(root_.take_effects().records).at(0);
  EXPECT_EQ(lost.outcome.state, State::NodeFail);
  EXPECT_EQ(lost.outcome.end, restart - 10min);
  EXPECT_FALSE(lost.ends_task);
  const ShareView share = share_views(root_.board().shares, restart).at(0);
  EXPECT_EQ(share.pending, 1);
  EXPECT_NEAR(share.usage, 0, 1e-6);
}

TEST_F(Restarted, NoRequeueMeansNoSecondAttempt) {
  restore("c-1", false);
  root_.receive(0, Inventory{}, restart);
  EXPECT_EQ(all_of_kind<JobEnded>(root_.take_effects().records).at(0).state, State::NodeFail);
}

TEST_F(Restarted, AnAttemptThatNeverReachedItsKeeperLeavesNoTraceEvenWithNoRequeue) {
  restore("", false);
  root_.receive(0, Inventory{.is_whole_since = earlier.epoch}, restart);
  const auto records = root_.take_effects().records;
  ASSERT_EQ(records.size(), 1);
  EXPECT_TRUE(std::holds_alternative<AttemptWithdrawn>(records[0]));
  EXPECT_EQ(root_.queue().find(earlier.job)->waiting.size(), 1);
}

TEST_F(Restarted, AnAttemptOnANodeThatLeftTheSiteIsNeverRerun) {
  restore("c-2");
  EXPECT_EQ(all_of_kind<JobEnded>(root_.take_effects().records).at(0).state, State::NodeFail);
}

TEST_F(Restarted, ACancelThatNeverArrivedIsSentAgain) {
  restore("c-1", true, State::Cancelled);
  root_.receive(0, Inventory{.running = {{earlier, placement_}}}, restart);
  EXPECT_EQ(all_of_kind<Stop>(root_.take_effects().orders).at(0).attempt, earlier);
}

TEST_F(Restarted, AResultThatArrivesTwiceIsStoredOnceAndAcknowledgedTwice) {
  restore("c-1");
  const Ended ended{earlier, placement_, {.end = restart}};
  root_.receive(0, Inventory{.ended = {ended}}, restart);
  root_.receive(0, ended, restart);
  const Effects effects = root_.take_effects();
  EXPECT_EQ(all_of_kind<AttemptEnded>(effects.records).size(), 1);
  EXPECT_EQ(all_of_kind<Stored>(effects.orders).size(), 2);
}

TEST(Declining, ADeclinedStartCostsTheJobNoAttempt) {
  VirtualSite site({cluster_of("c", 1, {1, gibibyte})});
  site.run_until(0s);
  site.leaders[0].obey(SetSpeeds{{0}}, restart);  // the root has yet to hear that the node is out
  const JobId job = site.submit({});
  site.run_until(1min);
  EXPECT_EQ(site.declined, 1);

  site.order(0, SetSpeeds{{1}});
  site.run_to_the_end();
  EXPECT_EQ(site.runs_of(job).at(0).attempt.id.number, 1);
}

TEST(Cancelling, FreesTheRoomThatWasReservedForTheJob) {
  VirtualSite site({cluster_of("c", 1, {2, gibibyte})});
  site.submit({});
  const JobId wide = site.submit({.request = {.tasks = 2}});
  site.run_until(0s);
  const JobId behind = site.submit({});
  site.run_until(1min);
  site.scheduler.cancel(wide, std::nullopt, site.now);
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(behind), 1min);
  EXPECT_EQ(site.verdicts[wide], State::Cancelled);
}

TEST(Offers, GroupAlikeNodesAndCarryOnlyWhatChanged) {
  Cluster leader(cluster_of("c", 1000, {4, gibibyte}));
  leader.obey(SetSpeeds{std::vector(1000, 1.0)}, restart);
  const OfferChange first = all_of_kind<OfferChange>(leader.take_effects().reports).at(0);
  ASSERT_EQ(first.nodes.value().size(), 1);
  EXPECT_EQ(first.nodes->front().count, 1000);

  const Start order{
      .attempt = earlier, .demand = {.request = {.time_limit = 1h}}, .decided = restart};
  leader.obey(order, restart);
  leader.obey(order, restart);
  const ClusterEffects effects = leader.take_effects();
  EXPECT_EQ(all_of_kind<Launch>(effects.orders).size(), 1);
  const OfferChange second = all_of_kind<OfferChange>(effects.reports).at(0);
  EXPECT_EQ(second.number, 2);
  EXPECT_FALSE(second.nodes);
  ASSERT_EQ(second.booked.size(), 1);
  EXPECT_EQ(second.booked[0].end, restart + 1h);
  EXPECT_EQ(leader.offer().runs().size(), 2);
}

}  // namespace
}  // namespace braid
