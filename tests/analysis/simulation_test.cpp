#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/simulation/figures.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

struct Logged {
  int submit = 0;
  int run = 0;
  int cores = 1;
  int limit = run;
  int user = 1;
  int kibibytes = -1;
};

std::string swf(const std::vector<Logged>& jobs) {
  std::string text = "; MaxProcs: 4 (of 8)\n";
  int number = 100;
  for (const auto& [submit, run, cores, limit, user, kibibytes] : jobs) {
    text += fmt::format("{} {} 0 {} {} -1 -1 -1 {} {} 1 {} 1 -1 -1 -1 -1 -1\n", ++number, submit,
                        run, cores, limit, kibibytes, user);
  }
  return text;
}

Scenario on_pool(const std::vector<Logged>& jobs) {
  Trace trace = parse_swf(swf(jobs));
  Layout pool = as_one_pool(trace, trace.cores);
  return scenario_of(std::move(trace), std::move(pool), {});
}

std::vector<double> starts(const Scenario& scenario, std::string_view policy) {
  std::vector<double> times;
  for (const Ran& ran : replay(scenario, baseline_named(policy)))
    times.push_back(to_seconds(ran.start - trace_origin));
  return times;
}

TEST(Swf, SkippedJobsAreCountedByCause) {
  const Scenario scenario = on_pool(
      {{0, 10}, {0, 0, 1, 5}, {0, 10, 1, -1}, {0, 10, -1}, {-1, 10}, {0, 10, 5}, {0, 10, 9}});
  EXPECT_EQ(scenario.arrivals.size(), 1);
  EXPECT_THAT(scenario.skipped,
              ElementsAre(Pair("no requested time", 1), Pair("no run time", 1), Pair("no size", 1),
                          Pair("no submit time", 1), Pair("wider than any cluster", 2)));
}

TEST(Swf, AMalformedLineIsNamed) {
  const std::string good = swf({{0, 10}}) + "\n";
  EXPECT_THAT(failure_of([&] { parse_swf(good + "7 8 9\n"); }),
              HasSubstr("line 4: it has 3 fields"));
  EXPECT_THAT(failure_of([&] { parse_swf(good + "7 1,5\n"); }),
              HasSubstr("line 4: field 2 is '1,5'"));
  EXPECT_THAT(failure_of([&] { parse_swf(good + "7 nan\n"); }), HasSubstr("line 4: field 2"));
}

TEST(Replay, EasyBackfillsWhereFcfsWaits) {
  const Scenario scenario =
      on_pool({{0, 100, 2}, {1, 50, 3}, {2, 200, 2}, {3, 90, 1}, {4, 500, 1}});
  EXPECT_THAT(starts(scenario, "fcfs"), ElementsAre(0, 100, 150, 150, 150));
  EXPECT_THAT(starts(scenario, "easy"), ElementsAre(0, 100, 150, 3, 4));
}

TEST(Replay, TheFiguresAndTheScheduleAreInTheTracesOwnTerms) {
  const Scenario scenario = on_pool({{1000, 999, 4, 100}, {1020, 5, 2, 60}});
  const Schedule schedule = replay(scenario, std::nullopt);
  EXPECT_EQ(
      schedule_csv(scenario, schedule),
      "job,submit,start,end,cores,cluster\n101,1000,1000,1100,4,pool\n102,1020,1100,1105,2,pool\n");
  const Figures figures = figures_of(scenario, schedule);
  EXPECT_EQ(figures.mean_wait, 40);
  EXPECT_EQ(figures.max_wait, 80);
  EXPECT_EQ(figures.mean_bounded_slowdown, (1 + 8.5) / 2);
  EXPECT_DOUBLE_EQ(figures.utilization, 410.0 / 420);
}

TEST(Replay, PowerBindsAJobAsItArrivesAndBraidWhenItCanStart) {
  const Layout site{cluster_of("fast", 2, cores(1), 2), cluster_of("slow", 3, cores(1))};
  const Scenario scenario =
      scenario_of(parse_swf(swf({{0, 2000, 2}, {1, 10, 3}, {2, 10, 2}})), site, {});
  EXPECT_THAT(starts(scenario, "power"), ElementsAre(0, 1, 1000));
  EXPECT_THAT(starts(scenario, "braid"), ElementsAre(0, 1, 11));
}

TEST(Replay, MemoryCountsOnlyWhereTheNodesHaveSome) {
  const Logged hog{.run = 10, .kibibytes = 3 * 1024 * 1024};
  const auto starts_on = [&](const Resources& node) {
    return starts(scenario_of(parse_swf(swf({hog, hog})), {cluster_of("c", 1, node)}, {}), "braid");
  };
  EXPECT_THAT(starts_on({4}), ElementsAre(0, 0));
  EXPECT_THAT(starts_on(cores(4)), ElementsAre(0, 10));
}

/// Users who each have a habit, and ask for far more time than they use.
std::vector<Logged> busy_log() {
  std::mt19937 random(1);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  std::vector<Logged> jobs;
  for (int submit = 0; jobs.size() < 3000; submit += below(1100)) {
    const int user = below(6);
    jobs.push_back({submit, 1 + below(20 << (user * 8 / 5)), 1 + below(4), 7200, user});
  }
  return jobs;
}

TEST(Replay, BraidSlowsJobsDownLessThanEasyDoes) {
  const Scenario scenario = on_pool(busy_log());
  const auto slowdown = [&](std::string_view policy) {
    return figures_of(scenario, replay(scenario, baseline_named(policy))).mean_bounded_slowdown;
  };
  EXPECT_LT(2 * slowdown("braid"), slowdown("easy"));
}

TEST(Replay, ThePolicyNeverSeesARunTimeBeforeTheJobEnds) {
  std::vector<Logged> jobs = busy_log();
  const auto before = starts(on_pool(jobs), "braid");
  const double moment = before[2000];
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (before[i] + jobs[i].run > moment) jobs[i].run = jobs[i].limit;
  }
  const auto after = starts(on_pool(jobs), "braid");
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    EXPECT_TRUE(std::min(before[i], after[i]) > moment || before[i] == after[i]) << i;
  }
  EXPECT_NE(before, after);
}

}  // namespace
}  // namespace braid
