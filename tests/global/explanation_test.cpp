// What `why` says, and the estimates.
#include <gmock/gmock.h>

#include "global/core/forecast.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Duration> estimates(const VirtualSite& site) {
  std::vector<Duration> starts;
  for (const auto& [job, estimate] : forecast(sketch_of(site.scheduler.board()), site.now)) {
    starts.push_back(estimate.start - site.now);
  }
  return starts;
}

TEST(Why, AnswersForEachCluster) {
  VirtualSite site(
      {cluster_of("x", 4, {8, 16 * gibibyte}), cluster_of("y", 1, {8, 64 * gibibyte})});
  const JobId holder =
      site.submit({.request = {.memory = 48 * gibibyte, .time_limit = 100s}, .runs_for = 100s});
  site.run_until(0s);
  const JobId job = site.submit({.request = {.memory = 32 * gibibyte}});
  site.run_until(1s);

  const WhyView why = site.why(job);
  EXPECT_EQ(why.reason, "Resources");
  EXPECT_EQ(why.expected_cluster, "y");
  const ClusterAnswer& x = why.clusters.at(0);
  EXPECT_EQ(x.verdict, "never");
  EXPECT_THAT(x.explanation, HasSubstr("the most is 16G of memory"));
  const ClusterAnswer& y = why.clusters.at(1);
  EXPECT_EQ(y.explanation, "it lacks 16G of memory, held by job 1");
  EXPECT_THAT(y.held_by, ElementsAre(holder));
  EXPECT_EQ(y.expected_start, VirtualSite::origin + 100s);
  EXPECT_EQ(y.would_start_now, "--mem=16G");
  EXPECT_THAT(failure_of([&] { site.submit({.request = {.memory = 128 * gibibyte}}); }),
              HasSubstr("can ever fit"));
}

TEST(Why, NamesTheReservationAndTheLimitThatWouldGetAroundIt) {
  VirtualSite site({cluster_of("c", 1, cores(4))});
  site.submit(lasting(2, 1h));
  site.submit(lasting(4, 1h));
  site.run_until(0s);
  const JobId job = site.submit(lasting(2, 2h));
  site.run_until(10min);
  const ClusterAnswer answer = site.why(job).clusters.at(0);
  EXPECT_EQ(answer.explanation, "the room is reserved for job 2, which this job could delay");
  EXPECT_EQ(answer.would_start_now, "--time=50:00");
  EXPECT_EQ(answer.expected_start, VirtualSite::origin + 2h);
}

TEST(Why, GivesEachClustersOwnStart) {
  VirtualSite site({cluster_of("x", 1, cores(1)), cluster_of("y", 1, cores(1))});
  site.submit(lasting(1, 1h));
  site.submit(lasting(1, 3h));
  site.run_until(0s);
  const JobId job = site.submit({});
  site.run_until(0s);
  const WhyView why = site.why(job);
  EXPECT_EQ(why.clusters.at(0).expected_start, site.now + 1h);
  EXPECT_EQ(why.clusters.at(1).expected_start, site.now + 3h);
}

TEST(Estimates, StayFresh) {
  VirtualSite site({cluster_of("c", 2, cores(4))});
  for (int i = 0; i < 4; ++i) site.submit(lasting(8, 10min));
  site.run_until(0s);
  EXPECT_THAT(estimates(site), ElementsAre(10min, 20min, 30min));
  site.scheduler.cancel(JobId{2}, std::nullopt, site.now);
  EXPECT_THAT(estimates(site), ElementsAre(10min, 20min));
}

TEST(Estimates, UseWhatHasBeenLearnedAndInventNothing) {
  VirtualSite site({cluster_of("c", 1, cores(1))});
  site.submit({.runs_for = 5min, .array = "1-20"});
  site.run_until(0s);
  EXPECT_TRUE(estimates(site).empty());
  site.run_until(50min);
  EXPECT_NEAR(to_seconds(estimates(site).at(0)), 300, 30);
}

TEST(Estimates, ComeTrueWhenJobsRunAsTheySay) {
  VirtualSite site({cluster_of("x", 2, cores(4)), cluster_of("y", 1, cores(4), 0.5)});
  for (int i = 0; i < 40; ++i)
    site.submit(lasting(1 + (i * 5 % 7), 10min * (1 + (i % 6)), fmt::format("u{}", i % 3)));
  site.run_until(0s);
  const Forecast foreseen = forecast(sketch_of(site.scheduler.board()), site.now);
  site.run_to_the_end();
  EXPECT_GT(foreseen.size(), 30);
  for (const auto& [job, estimate] : foreseen | std::views::filter([](const auto& each) {
                                       return each.second.start < VirtualSite::origin + 1h;
                                     })) {
    EXPECT_EQ(VirtualSite::origin + site.start_of(job), estimate.start) << number(job);
  }
}

TEST(Estimates, LeaveOutTheFarEndOfAVeryLongQueue) {
  VirtualSite site({cluster_of("c", 1, cores(1))});
  for (int i = 0; i < 20'000; ++i) site.submit(lasting(1, 1min));
  site.run_until(0s);
  const auto starts = estimates(site);
  EXPECT_GT(starts.size(), 1000);
  EXPECT_LT(starts.size(), 5000);
  EXPECT_EQ(starts.back(), 1min * starts.size());
}

}  // namespace
}  // namespace braid
