// Where and when a job starts.
#include <gmock/gmock.h>

#include <random>

#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// Four nodes come free at 10, 20, 30 and 40 ticks, and a job that needs them all is first in line.
class WideJob : public testing::TestWithParam<Duration> {
 protected:
  void SetUp() override {
    for (const int ticks : {10, 20, 30, 40}) site_.submit(lasting(1, ticks * tick_));
    site_.run_until(0s);
    wide_ = site_.submit(lasting(4, 100 * tick_));
    site_.run_until(tick_);
  }

  Duration tick_ = GetParam();
  VirtualSite site_{{cluster_of("c", 4, cores(1))}};
  JobId wide_{};
};
INSTANTIATE_TEST_SUITE_P(AtAnyScale, WideJob, testing::Values(1s, 1min, 1h));

TEST_P(WideJob, StartsWhenItsNodesAreFreeHoweverManySmallOnesArrive) {
  for (int ticks = 2; ticks < 60; ++ticks) {
    site_.submit(lasting(1, (5 + (ticks * 7 % 40)) * tick_, ticks % 2 == 0 ? "u" : "other"));
    site_.run_until(ticks * tick_);
  }
  site_.run_to_the_end();
  EXPECT_EQ(site_.start_of(wide_), 40 * tick_);
}

TEST_P(WideJob, LetsInOnlyWhatEndsBeforeThen) {
  const JobId too_long = site_.submit(lasting(1, 35 * tick_));
  const JobId unlimited = site_.submit({.runs_for = tick_});
  const JobId short_enough = site_.submit(lasting(1, 25 * tick_));
  site_.run_to_the_end();
  EXPECT_EQ(site_.start_of(wide_), 40 * tick_);
  EXPECT_EQ(site_.start_of(short_enough), 10 * tick_);
  EXPECT_EQ(site_.start_of(too_long), 140 * tick_);
  EXPECT_EQ(site_.start_of(unlimited), 140 * tick_);
}

TEST(Backfill, JobsWithNoLimitDoNotStarveAWideOne) {
  VirtualSite site({cluster_of("c", 2, cores(4))});
  for (int i = 1; i <= 8; ++i) site.submit({.runs_for = 7min * i});
  site.run_until(0s);
  const JobId wide = site.submit({.request = {.tasks = 4}});
  site.run_until(1s);
  site.submit({.array = "1-500"});
  site.run_until(20min);
  EXPECT_EQ(site.held_by("u"), 6) << "only the reserved node drains";
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(wide), 28min);
}

TEST(Backfill, AWideJobOfAHeavyUserGetsItsTurnBehindAnEndlessStream) {
  VirtualSite site({cluster_of("c", 1, cores(8))});
  site.submit(lasting(8, 100h, "heavy"));
  site.run_until(99h);
  for (int i = 0; i < 8; ++i) {
    VirtualJob stream = lasting(1, 1h + (7min * i), fmt::format("light{}", i));
    stream.array = "1-400";
    site.submit(stream);
  }
  const JobId wide = site.submit(lasting(8, 1h, "heavy"));
  site.run_to_the_end();
  EXPECT_LT(site.start_of(wide), 99h + 72h);
}

TEST(Backfill, EachKindOfNodeHasAReservationOfItsOwn) {
  ClusterLayout mixed = cluster_of("c", 2, cores(4));
  mixed.nodes[0].capacity.gpus = 1;
  mixed.nodes[1].capacity = cores(8);
  VirtualSite site({mixed});
  site.submit(
      {.request = {.tasks = 4, .gpus = 1, .time_limit = 20h}, .runs_for = 20h, .array = "1-2"});
  for (int i = 1; i <= 8; ++i) site.submit(lasting(1, 5min * i));
  site.run_until(0s);
  const JobId wide = site.submit({.request = {.tasks = 8, .time_limit = 1h}});
  site.run_until(1s);
  for (int i = 0; i < 100; ++i) site.submit(lasting(1, 1h));
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(wide), 40min);
}

TEST(Hogs, ArePairedWithJobsThatKeepTheCoresBusy) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::vector<Request> requests(300, {.memory = 256 * mebibyte});
    requests.insert(requests.end(), 20, {.memory = 56 * gibibyte});
    requests.insert(requests.end(), 20, {.memory = gibibyte, .scratch = 90 * gibibyte});
    if (seed >= 4) std::ranges::shuffle(requests, std::mt19937(seed));

    VirtualSite site({cluster_of("c", 1, {16, 64 * gibibyte, 100 * gibibyte})});
    for (Request& request : requests) {
      if (seed % 2 == 0) request.time_limit = 1h;
      site.submit({request});
      if (seed % 4 < 2) site.settle();  // as on a live site, where each starts as it comes
    }
    site.run_to_the_end();
    EXPECT_LE(site.now - VirtualSite::origin, 23h) << seed;
  }
}

TEST(Hogs, CountByTheResourceThatTheyHog) {
  VirtualSite site({cluster_of("c", 1, {16, 64 * gibibyte})});
  site.submit({.request = {.memory = 60 * gibibyte}});
  site.run_until(0s);
  EXPECT_EQ(site.share("u").dominant_share, 60.0 / 64);
}

TEST(Learning, AUsersHabitOrdersJobsButNeverEndsOne) {
  VirtualSite site({cluster_of("c", 1, cores(1))});
  const auto submit = [&](Duration limit, Duration run, const std::string& array = "") {
    return site.submit({.request = {.time_limit = limit}, .runs_for = run, .array = array});
  };
  submit(10h, 1min, "1-10");
  submit(2h, 2h, "1-2");
  site.run_to_the_end();
  const JobId exact = submit(2h, 2h);
  const JobId usually_short = submit(10h, 9h);
  site.run_to_the_end();
  EXPECT_LT(site.start_of(usually_short), site.start_of(exact));
  EXPECT_EQ(site.verdicts[usually_short], State::Completed);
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

TEST_F(Routing, TheJobsAheadCountAgainstTheFastCluster) {
  site_.submit(lasting(1, 10min));
  site_.run_until(0s);
  const JobId first = site_.submit(lasting(1, 60min));
  const JobId second = site_.submit(lasting(1, 61min));
  site_.run_to_the_end();
  EXPECT_EQ(site_.cluster_that_ran(first), "fast");
  EXPECT_EQ(site_.start_of(second), 0s);
}

TEST(Placing, ACpuJobSparesTheGpuNode) {
  VirtualSite site(
      {cluster_of("gpu", 1, {4, gibibyte, 0, 2}), cluster_of("cpu", 1, {4, gibibyte})});
  const JobId job = site.submit({});
  site.run_to_the_end();
  EXPECT_EQ(site.runs_of(job).at(0).attempt.cluster, "cpu");
}

TEST(Placing, SoDoesOneOfSeveralNodesInAClusterThatHasBoth) {
  ClusterLayout mixed = cluster_of("c", 3, cores(4));
  mixed.nodes[0].capacity.gpus = 1;
  VirtualSite site({mixed});
  const JobId job = site.submit(lasting(6, 1h));
  site.run_to_the_end();
  EXPECT_EQ(site.runs_of(job).at(0).attempt.placement.nodes, "c-2,c-3");
}

TEST(Placing, AnArraySpreadsOverAllClustersAndAnMpiJobStaysInOne) {
  VirtualSite site({cluster_of("x", 2, cores(2), 2), cluster_of("y", 2, cores(2))});
  site.submit({.array = "1-8"});
  site.run_until(0s);
  EXPECT_EQ(site.held_by("u"), 8);
  EXPECT_THAT(failure_of([&] { site.submit(lasting(5, 1h)); }), HasSubstr("it needs 5 cores"));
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

TEST(ClusterRules, KeepOutOtherAccountsAndLongerJobs) {
  VirtualSite site(
      {cluster_of("own", 1, cores(1), 4), cluster_of("short", 1, cores(1), 2),
       cluster_of("any", 1, cores(1))},
      {.accounts = {{"p/x"}, {"q"}}, .rules = {{"own", {{"p"}}}, {"short", {{}, 1h}}}});
  std::vector<std::string> clusters;
  for (const VirtualJob& job : {VirtualJob{.account = "p/x"},
                                {.request = {.time_limit = 1h}, .account = "q"},
                                {.request = {.time_limit = 61min}, .account = "q"},
                                {.account = "q"}}) {
    const JobId id = site.submit(job);
    site.run_to_the_end();
    clusters.push_back(site.cluster_that_ran(id));
  }
  EXPECT_THAT(clusters, ElementsAre("own", "short", "any", "any"));
  EXPECT_THAT(
      failure_of([&] { site.submit({.account = "q", .clusters = {"own", "short"}}); }),
      HasSubstr(
          "only jobs of account p; cluster short takes only jobs with a time limit of 1:00:00"));
}

TEST(Maintenance, AWindowLetsInOnlyWhatEndsBeforeIt) {
  VirtualSite site({cluster_of("c", 1, cores(4))});
  site.order(0, SetClosures{{{{site.now + 2h, site.now + 5h}}}});
  site.settle();
  const JobId too_long = site.submit(lasting(1, 121min));
  const JobId unlimited = site.submit({});
  const JobId in_time = site.submit(lasting(1, 2h));
  site.run_until(1s);
  EXPECT_EQ(site.why(too_long).reason, "Maintenance");
  EXPECT_EQ(site.why(too_long).expected_start, VirtualSite::origin + 5h);
  EXPECT_EQ(site.why(too_long).clusters.at(0).would_start_now, "--time=1:59:00");
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(in_time), 0s);
  EXPECT_EQ(site.start_of(too_long), 5h);
  EXPECT_EQ(site.start_of(unlimited), 5h);
}

TEST(Maintenance, AJobThatNeedsADrainedNodeKeepsNoOneOut) {
  VirtualSite site({cluster_of("c", 2, cores(1))});
  site.submit(lasting(1, 1h));
  const JobId wide = site.submit(lasting(2, 1h));
  site.run_until(1s);
  site.order(0, SetClosures{{{Window{}}, {}}});
  const JobId small = site.submit({});
  site.run_until(10h);
  EXPECT_EQ(site.start_of(small), 1s);
  EXPECT_EQ(site.why(wide).clusters.at(0).verdict, "closed");
  site.order(0, SetClosures{{{}, {}}});
  site.run_to_the_end();
  EXPECT_EQ(site.start_of(wide), 10h);
}

}  // namespace
}  // namespace braid
