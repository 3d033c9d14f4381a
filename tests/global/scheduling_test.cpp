// Whose job starts, and where: the root's core and the leaders' cores together.
#include <random>

#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr Resources cores(std::int64_t count) {
  return {count, count * gibibyte, count * gibibyte};
}

std::int64_t held_by(VirtualSite& site, const std::string& account) {
  for (const ShareView& share : site.scheduler.shares().views(cores(1), site.now)) {
    if (share.account == account && !share.user) return share.running_cores;
  }
  return 0;
}

TEST(Sharing, ABurstOnIdleCoresIsDividedByWeight) {
  VirtualSite site({cluster_of("c", 3, cores(4))}, {.accounts = {{"a", 2}, {"b", 1}}});
  site.submit({.account = "b", .array = "1-100"});
  site.submit({.account = "a", .array = "1-100"});
  site.run_until(0s);
  EXPECT_EQ(held_by(site, "a"), 8);
  EXPECT_EQ(held_by(site, "b"), 4);
}

TEST(Sharing, ALatecomerGetsEveryStartUntilItHasCaughtUp) {
  VirtualSite site({cluster_of("c", 1, cores(10))});
  site.submit({.user = "a", .array = "1-1000"});
  site.run_until(10h - 1s);
  site.submit({.user = "b", .array = "1-1000"});
  site.run_until(19h);
  EXPECT_EQ(held_by(site, "b"), 10);
  site.run_until(21h);
  const auto shares = site.scheduler.shares().views(cores(10), site.now);
  EXPECT_NEAR(shares[0].usage_share, 0.5, 0.03);
}

TEST(Sharing, UseOfOneClusterCountsOnEveryOther) {
  VirtualSite site({cluster_of("x", 1, cores(1)), cluster_of("y", 1, cores(1))});
  site.submit({.user = "a", .clusters = {"x"}});
  site.run_until(2h);
  const JobId first = site.submit({.user = "a", .clusters = {"y"}});
  const JobId second = site.submit({.user = "b", .clusters = {"y"}});
  site.run_to_the_end();
  EXPECT_LT(site.start_of(second), site.start_of(first));
}

TEST(Sharing, NamingMoreAccountsGainsNothing) {
  VirtualSite site({cluster_of("c", 1, cores(10))});
  for (const auto* name : {"p", "q", "r", "s"})
    site.submit({.user = "a", .account = name, .array = "1-10"});
  site.submit({.user = "b", .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(held_by(site, "b"), 5);
}

TEST(Sharing, NestedAccountsDivideTheirParentsPart) {
  VirtualSite site({cluster_of("c", 1, cores(8))}, {.accounts = {{"p/x"}, {"p/y"}, {"q"}}});
  for (const auto* name : {"p/x", "p/y", "q"}) site.submit({.account = name, .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(held_by(site, "p/x"), 2);
  EXPECT_EQ(held_by(site, "q"), 4);
}

TEST(Sharing, MinimumsComeFirstAndMaximumsHold) {
  VirtualSite site(
      {cluster_of("c", 1, cores(10))},
      {.accounts = {
           {"paid", 0.001, {{"cores", 6}}}, {"capped", 100, {}, {{"cores", 3}}}, {"plain"}}});
  site.submit({.account = "plain", .array = "1-10"});
  site.submit({.account = "paid", .array = "1-10"});
  site.submit({.account = "capped", .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(held_by(site, "paid"), 6);
  EXPECT_EQ(held_by(site, "capped"), 3);
  EXPECT_THAT(failure_of([&] { site.submit({.request = {.tasks = 4}, .account = "capped"}); }),
              HasSubstr("account 'capped' may hold at most 3 cores"));
}

TEST(Ledger, ForgetsWhatLeavesTheWindow) {
  const Time start = VirtualSite::origin;
  Ledger ledger(168h);
  ledger.open(2, start, start + 1h);
  EXPECT_NEAR(ledger.used(start + 10h), 2 * 10 * 3600, 1e-6);
  ledger.close(2, start + 9h, start + 10h);
  EXPECT_NEAR(ledger.used(start + 168h), 2 * 9 * 3600, 1e-6);
  EXPECT_NEAR(ledger.used(start + 172h + 30min), 2 * 4.5 * 3600, 1e-6);
  EXPECT_NEAR(ledger.used(start + 1000h), 0, 1e-6);
}

/// A fast cluster that is busy for a while, and an idle one of half its speed.
class Routing : public testing::Test {
 protected:
  JobId submit_behind(Duration busy, const std::string& array = "") {
    site_.submit({.request = {.time_limit = busy}, .runs_for = busy});
    site_.run_until(0s);
    const JobId job =
        site_.submit({.request = {.time_limit = 60min}, .runs_for = 60min, .array = array});
    site_.run_to_the_end();
    return job;
  }

  VirtualSite site_{{cluster_of("slow", 1, cores(1), 0.5), cluster_of("fast", 1, cores(1), 1)}};
};

TEST_F(Routing, AJobWaitsForTheFastClusterIfItFinishesSoonerThere) {
  const Attempt run = site_.runs_of(submit_behind(30min)).at(0).attempt;
  EXPECT_EQ(run.cluster, "fast");
  EXPECT_EQ(run.placement.start, VirtualSite::origin + 30min);
  EXPECT_EQ(run.placement.time_limit, 60min);
}

TEST_F(Routing, OtherwiseItStartsOnTheSlowOneWithAStretchedLimit) {
  const auto [run, outcome, last] = site_.runs_of(submit_behind(90min)).at(0);
  EXPECT_EQ(run.cluster, "slow");
  EXPECT_EQ(run.placement.start, VirtualSite::origin);
  EXPECT_EQ(run.placement.time_limit, 120min);
  EXPECT_EQ(run.placement.standard_cores() * to_seconds(outcome.end - run.placement.start), 3600);
}

TEST_F(Routing, ABacklogNeverLeavesTheSlowClusterIdle) {
  const auto runs = site_.runs_of(submit_behind(30min, "1-2"));
  EXPECT_EQ(runs.at(1).attempt.cluster, "slow");
  EXPECT_EQ(runs.at(1).attempt.placement.start, VirtualSite::origin);
}

TEST_F(Routing, ALimitIsMeantForTheFastestClusterThatTheJobMayUse) {
  const JobId job = site_.submit({.request = {.time_limit = 60min}, .clusters = {"slow"}});
  site_.run_to_the_end();
  EXPECT_EQ(site_.runs_of(job).at(0).attempt.placement.time_limit, 60min);
  EXPECT_EQ(site_.verdicts[job], State::Timeout);
}

TEST(Placing, ACpuJobSparesTheGpuNode) {
  VirtualSite site(
      {cluster_of("gpu", 1, {4, gibibyte, 0, 2}), cluster_of("cpu", 1, {4, gibibyte})});
  const JobId job = site.submit({});
  site.run_to_the_end();
  EXPECT_EQ(site.runs_of(job).at(0).attempt.cluster, "cpu");
}

TEST(Placing, AWideJobKeepsItsPlaceAndShortOnesBackfill) {
  VirtualSite site({cluster_of("c", 1, cores(4))});
  const auto lasting = [&](int tasks, Duration time) {
    return site.submit({.request = {.tasks = tasks, .time_limit = time}, .runs_for = time});
  };
  for (const Duration time : {10s, 20s, 30s, 40s}) lasting(1, time);
  const JobId wide = lasting(4, 100s);
  const JobId too_long = lasting(1, 35s);
  const JobId unlimited = site.submit({.runs_for = 1s});
  const JobId short_enough = lasting(1, 25s);
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(wide), 40s);
  EXPECT_EQ(site.start_of(short_enough), 10s);
  EXPECT_EQ(site.start_of(too_long), 140s);
  EXPECT_EQ(site.start_of(unlimited), 140s);
}

TEST(Placing, AJobThatNoNodeCouldHoldIsRefusedByWhatItLacks) {
  VirtualSite site(
      {cluster_of("wide", 2, {16, 8 * gibibyte}), cluster_of("deep", 1, {4, 64 * gibibyte})});
  EXPECT_THAT(failure_of([&] { site.submit({.request = {.tasks = 17}}); }),
              HasSubstr("needs 17 cores on one node, and the most is 16 cores"));
  EXPECT_THAT(failure_of([&] { site.submit({.request = {.tasks = 8, .memory = 32 * gibibyte}}); }),
              HasSubstr("the most beside 8 cores is 8G of memory"));
  EXPECT_THAT(failure_of([&] { site.submit({.clusters = {"wid"}}); }),
              HasSubstr("the nearest is 'wide'"));
}

void expect_no_double_booking(const std::vector<AttemptEnded>& runs, const Resources& capacity) {
  for (const AttemptEnded& run : runs) {
    const Placement& at = run.attempt.placement;
    Resources held;
    std::multiset<int> cores_held;
    for (const auto& [other, outcome, last] : runs) {
      const Placement& beside = other.placement;
      if (beside.node != at.node || beside.start > at.start || outcome.end <= at.start) continue;
      held += beside.resources;
      cores_held.insert(beside.cores.begin(), beside.cores.end());
    }
    EXPECT_TRUE(within(held, capacity));
    EXPECT_EQ(std::ranges::adjacent_find(cores_held), cores_held.end());
  }
}

TEST(AnyWorkload, EveryTaskRunsOnceAndNothingIsOverbookedHoweverMessagesAreDelayed) {
  constexpr Resources node{6, 6 * gibibyte, 6 * gibibyte, 2};
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto upto = [&](int most) { return static_cast<int>(1 + (random() % most)); };
    VirtualSite site({cluster_of("x", upto(3), node, 1), cluster_of("y", upto(3), node, 0.4)});
    std::map<JobId, int> tasks;
    std::set<JobId> cancelled;
    for (int step = 0; step < 40; ++step) {
      VirtualJob job{.request = {.tasks = upto(6), .gpus = upto(3) - 1},
                     .runs_for = 1min * upto(60),
                     .user = fmt::format("u{}", upto(3))};
      if (upto(2) == 1) job.request.memory = upto(6) * gibibyte;
      if (upto(4) > 1) job.request.time_limit = 1min * upto(90);
      const int count = upto(4);
      job.array = fmt::format("1-{}", count);
      job.throttle = upto(3) - 1;
      tasks[site.submit(job)] = count;
      if (upto(8) == 1)
        site.scheduler.cancel(*cancelled.insert(JobId{upto(step + 1)}).first, std::nullopt,
                              site.now);
      for (int event = upto(20); event > 0; --event) {
        if (upto(3) == 1) site.scheduler.pass(site.now);
        if (upto(8) == 1) site.end_next();
        site.deliver_one(random());
      }
    }
    site.run_to_the_end();
    EXPECT_EQ(site.verdicts.size(), tasks.size());
    for (const auto& [job, count] : tasks) {
      EXPECT_TRUE(cancelled.contains(job) || std::ssize(site.runs_of(job)) == count) << number(job);
    }
    expect_no_double_booking(site.ended, node);
  }
}

}  // namespace
}  // namespace braid
