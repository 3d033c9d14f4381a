// Whose job starts.
#include <gmock/gmock.h>

#include "global/core/entitlement.hpp"
#include "global/core/turns.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;

/// Ten cores. "a" runs alone for half a week, from a backlog that is days old when "b" comes.
class TwoBacklogs : public testing::TestWithParam<Duration> {
 protected:
  void SetUp() override {
    // The first jobs differ in length, so that with a stagger the cores come free one at a time.
    for (int i = 0; i < 10; ++i) site_.submit(lasting(1, 1h - (GetParam() * i), "a"));
    site_.run_until(0s);
    submit_backlog("a");
    site_.run_until(84h - 1s);
  }

  void submit_backlog(const std::string& user) {
    for (int i = 0; i < 6000; ++i) site_.submit(lasting(1, 1h, user));
  }

  VirtualSite site_{{cluster_of("c", 1, cores(10))}};
};
INSTANTIATE_TEST_SUITE_P(Staggered, TwoBacklogs, testing::Values(0min, 5min));

TEST_P(TwoBacklogs, TheLatecomerGetsEveryStartUntilTheyEndTheWeekEven) {
  submit_backlog("b");
  for (Duration time = 85h; time < 166h; time += 30min) {
    site_.run_until(time);
    ASSERT_EQ(site_.held_by("b"), 10) << to_seconds(time) / 3600;
  }
  site_.run_until(168h);
  EXPECT_NEAR(site_.share("a").usage / 3600, 840, 840 * 0.02);
  EXPECT_NEAR(site_.share("b").usage / 3600, 840, 840 * 0.02);
}

TEST_P(TwoBacklogs, OnceEvenTheyHoldHalfEachForGood) {
  submit_backlog("b");
  for (Duration time = 170h; time < 6 * 168h; time += 30min) {
    site_.run_until(time);
    ASSERT_LE(std::abs(site_.held_by("a") - 5), 1) << to_seconds(time) / 3600;
  }
}

TEST_P(TwoBacklogs, NoCoreIsLeftIdleForAnAccountWithNoWork) {
  site_.submit(lasting(1, 1h, "b"));
  site_.run_until(100h);
  EXPECT_EQ(site_.held_by("a"), 10);
}

TEST_P(TwoBacklogs, TheFairnessFigureRisesAsTheLatecomerCatchesUp) {
  EXPECT_EQ(site_.share("a").site_fairness, 1);
  submit_backlog("b");
  EXPECT_EQ(site_.share("b").distance, -0.5);
  EXPECT_EQ(site_.share("b").site_fairness, 0.5);
  site_.run_until(168h);
  EXPECT_GT(site_.share("b").site_fairness, 0.99);
}

TEST(Sharing, AnOldBacklogOfWideJobsYieldsToALatecomerToo) {
  VirtualSite site({cluster_of("c", 1, cores(40))});
  for (const std::string user : {"a", "b"}) {
    for (int i = 0; i < 2000; ++i) site.submit(lasting(4, 1h, user));
    site.run_until(user == "a" ? 84h - 1s : 168h);
  }
  EXPECT_NEAR(site.share("b").usage_share, 0.5, 0.01);
}

TEST(Sharing, UseThatHasLeftTheWindowIsForgotten) {
  VirtualSite site({cluster_of("c", 1, cores(4))});
  site.submit(lasting(4, 100h, "a"));
  site.run_until(270h);
  site.submit(lasting(4, 10h, "b"));
  site.run_until(280h);
  for (const char* user : {"b", "a"}) site.submit({.user = user, .array = "1-100"});
  site.run_until(285h);
  EXPECT_EQ(site.held_by("a"), 4);
}

TEST(Sharing, EachAccountGetsTheSameShareOfItsDominantResource) {
  VirtualSite site({cluster_of("c", 1, {9, 18 * gibibyte})}, {.accounts = {{"a"}, {"b"}}});
  site.submit({.request = {.memory = 4 * gibibyte}, .account = "a", .array = "1-999"});
  site.submit({.request = {.tasks = 3, .memory = gibibyte}, .account = "b", .array = "1-999"});
  for (const Duration time : {0h, 1h, 100h}) {
    site.run_until(time);
    EXPECT_EQ(site.held_by("a"), 3);
    EXPECT_EQ(site.held_by("b"), 6);
  }
  EXPECT_EQ(site.share("a").dominant_resource, "memory");
  EXPECT_EQ(site.share("b").dominant_resource, "cores");
  EXPECT_NEAR(site.share("a").dominant_share, 2.0 / 3, 1e-6);
  EXPECT_NEAR(site.share("b").dominant_share, 2.0 / 3, 1e-6);
}

TEST(Sharing, AGroupsUseOfCoresDoesNotCostItItsGpus) {
  constexpr Resources site{.cores = 10, .gpus = 10};
  ShareTree shares({.accounts = {{"one"}, {"two/cpu"}, {"two/gpu"}}});
  shares.set_capacity(site, 10);
  JobQueue queue(shares);
  std::int64_t jobs = 0;
  for (const auto& [account, need] : {std::pair("two/cpu", Resources{.cores = 1}),
                                      {"one", {.gpus = 1}},
                                      {"two/gpu", {.gpus = 1}}}) {
    Line& line = queue.line_for(shares.share_of("u", account), {});
    line.profile.need = need;
    line.expected = {1, 1};
    queue.add({.id = JobId{++jobs}, .waiting = TaskSet::of(0)}, line);
  }

  std::deque<std::pair<ShareId, Placement>> running;
  for (Time now = VirtualSite::origin; now < VirtualSite::origin + 400h; now += 10min) {
    for (Turns turns(shares, queue, whole_site, now); turns.first() != nullptr;) {
      const Line& line = *turns.first();
      if (!within(shares[whole_site].held + line.profile.need, site)) {
        turns.set_aside();
        continue;
      }
      running.emplace_back(line.share,
                           Placement{.resources = line.profile.need, .speed = 1, .start = now});
      shares.open(line.share, "", running.back().second, now);
      turns.reorder();
    }
    ASSERT_EQ(shares[shares.share_of("u", "two/cpu")].held.cores, 10);
    ASSERT_EQ(shares[shares.share_of("u", "two/gpu")].held.gpus, 5);
    ASSERT_EQ(shares[shares.share_of("u", "one")].held.gpus, 5);
    shares.close(running.front().first, "", running.front().second, now + 10min, now + 10min);
    running.pop_front();
  }
}

TEST(Entitlements, FollowWeightsWithinMinimumsAndMaximums) {
  const auto divided = [](double total, std::vector<Stake> stakes) {
    return divide(total, stakes);
  };
  const auto are = [](auto... amounts) { return ElementsAre(DoubleEq(amounts)...); };
  EXPECT_THAT(divided(40, {{1, 0, 100}, {1, 0, 50}, {1, 0, 11}, {1, 0, 3}}), are(13, 13, 11, 3));
  EXPECT_THAT(divided(40, {{1, 20}, {1, 18}, {1, 0}, {1, 2}}), are(20, 18, 0, 2));
  EXPECT_THAT(divided(45, {{2}, {1}, {1}, {0.5}}), are(20, 10, 10, 5));
  EXPECT_THAT(divided(45, {{2, 0, 10}, {1, 0, 11}, {1, 0, 30}, {0.5, 0, 20}}), are(10, 11, 16, 8));
  EXPECT_THAT(divided(45, {{2, 20}, {1, 0}, {1, 5}, {0.5, 15}}), are(20, 5, 5, 15));
}

TEST(Entitlements, NeverSumToMoreThanThereIs) {
  EXPECT_THAT(divide(10, std::vector<Stake>{{1, 9}, {1, 6}}), ElementsAre(6, 4));
  EXPECT_THAT(divide(10, std::vector<Stake>{{1, 0, 2}, {1, 0, 3}}), ElementsAre(2, 3));
  EXPECT_THAT(divide(0, std::vector<Stake>{{1, 1}, {1}}), ElementsAre(0, 0));
}

TEST(Entitlements, AreWorkedOutForEachResourceDownTheTree) {
  const VirtualSite site(
      {cluster_of("c", 2, {6, 6 * gibibyte, 0, 2})},
      {.accounts = {{"p/x", 1, {{"cores", 8}}}, {"p/y"}, {"q", 1, {}, {{"gpus", 1}}}}});
  EXPECT_EQ(site.share("p/x").entitled_cores, 8);
  EXPECT_EQ(site.share("q").entitled_cores, 4);
  EXPECT_EQ(site.share("p/y").entitled_memory, 3 * gibibyte);
  EXPECT_EQ(site.share("p/y").entitled_gpus, 1.5);
}

TEST(Sharing, ABurstOnIdleCoresIsDividedByWeight) {
  VirtualSite site({cluster_of("c", 3, cores(4))}, {.accounts = {{"a", 2}, {"b", 1}}});
  site.submit({.account = "b", .array = "1-100"});
  site.submit({.account = "a", .array = "1-100"});
  site.run_until(0s);
  EXPECT_EQ(site.held_by("a"), 8);
  EXPECT_EQ(site.held_by("b"), 4);
}

TEST(Sharing, SplittingWorkIntoMoreJobsGainsNothing) {
  VirtualSite site({cluster_of("c", 1, cores(10))});
  for (int i = 0; i < 3000; ++i) site.submit(lasting(1, 10min + (1s * (i % 50)), "a"));
  for (int i = 0; i < 100; ++i) site.submit(lasting(1, 2h, "b"));
  site.run_until(0s);
  EXPECT_EQ(site.held_by("b"), 5);
  site.run_until(30h);
  EXPECT_NEAR(site.share("b").usage_share, 0.5, 0.02);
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
  EXPECT_EQ(site.held_by("b"), 5);
}

TEST(Sharing, OneUsersOwnNamesDoNotLowerTheFairnessFigure) {
  VirtualSite site({cluster_of("c", 1, cores(1))});
  for (const auto* name : {"p", "q", "r"}) site.submit({.account = name});
  site.run_until(30min);
  EXPECT_EQ(site.share("u").site_fairness, 1);
}

TEST(Sharing, NestedAccountsDivideTheirParentsPart) {
  VirtualSite site({cluster_of("c", 1, cores(8))}, {.accounts = {{"p/x"}, {"p/y"}, {"q"}}});
  for (const auto* name : {"p/x", "p/y", "q"}) site.submit({.account = name, .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(site.held_by("p/x"), 2);
  EXPECT_EQ(site.held_by("q"), 4);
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
  EXPECT_EQ(site.held_by("paid"), 6);
  EXPECT_EQ(site.held_by("capped"), 3);
  EXPECT_THAT(failure_of([&] { site.submit({.request = {.tasks = 4}, .account = "capped"}); }),
              HasSubstr("account 'capped' may hold at most 3 cores"));
}

TEST(Sharing, UsersOfOneAccountDivideItsPart) {
  VirtualSite site({cluster_of("c", 1, cores(8))}, {.accounts = {{"p"}, {"q"}}});
  site.submit({.user = "x", .account = "p", .array = "1-10"});
  const JobId second = site.submit({.user = "y", .account = "p", .array = "1-10"});
  site.submit({.user = "z", .account = "q", .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(site.held_by("p"), 4);
  EXPECT_EQ(site.scheduler.attempts_of(second).size(), 2);
}

TEST(Sharing, MemoryThatAJobUsesBeyondItsPlanCounts) {
  VirtualSite site({cluster_of("c", 1, cores(8))});
  const Placement placement{.resources = cores(1), .speed = 1, .start = site.now - 1h};
  site.scheduler.remember("a", "a", {{.placement = placement}, {.end = site.now}}, site.now);
  site.scheduler.remember(
      "b", "b", {{.placement = placement}, {.end = site.now, .consumed = {0, 3 * gibibyte}}},
      site.now);
  EXPECT_EQ(site.share("b").usage_share, 0.75);
}

TEST(Minimums, OneForGpusGivesNoClaimToCores) {
  VirtualSite site({cluster_of("c", 1, {10, gibibyte, 0, 2})},
                   {.accounts = {{"a", 1, {{"gpus", 2}}}, {"b"}}});
  for (const char* account : {"a", "b"}) site.submit({.account = account, .array = "1-10"});
  site.run_until(0s);
  EXPECT_EQ(site.held_by("a"), 5);
}

TEST(Minimums, OneThatIsTiedToAClusterHoldsThereAlone) {
  const AccountConfig payer{
      .name = "payer", .weight = 0.001, .min = {{"cores", 3}}, .min_cluster = "paid"};
  VirtualSite site({cluster_of("common", 1, cores(4), 2), cluster_of("paid", 1, cores(4))},
                   {.accounts = {payer, {"other"}}});
  site.submit({.account = "other", .array = "1-99"});
  const JobId job = site.submit({.account = "payer", .array = "1-99"});
  site.run_until(90min);
  const auto running = site.scheduler.attempts_of(job);
  EXPECT_EQ(running.size(), 3);
  EXPECT_THAT(running, testing::Each(testing::Field(&Attempt::cluster, "paid")));
}

TEST(Maximums, AWideJobIsNotKeptOutForEverByItsAccountsSmallOnes) {
  VirtualSite site({cluster_of("c", 1, cores(16))}, {.accounts = {{"a", 1, {}, {{"cores", 4}}}}});
  for (int i = 1; i <= 4; ++i) site.submit({.runs_for = 10min * i, .account = "a"});
  site.run_until(0s);
  const JobId wide = site.submit({.request = {.tasks = 4}, .account = "a"});
  site.submit({.account = "a", .array = "1-2000"});
  site.run_to_the_end();
  EXPECT_LT(site.start_of(wide), 100h);
}

TEST(JobLimits, HoldForEachUserInTheSiteAndInAnAccount) {
  VirtualSite site({cluster_of("c", 1, cores(20))},
                   {.accounts = {{.name = "p", .max_jobs_per_user = 1}, {"p/x"}, {"q"}},
                    .max_jobs_per_user = 3});
  const JobId nested = site.submit({.user = "a", .account = "p/x", .array = "1-9"});
  site.submit({.user = "b", .account = "p/x", .array = "1-9"});
  site.run_until(0s);
  site.submit({.user = "a", .account = "q", .array = "1-9"});
  site.run_until(1s);
  EXPECT_EQ(site.held_by("p"), 2);
  EXPECT_EQ(site.held_by("q"), 2);
  EXPECT_EQ(site.why(nested).reason, "UserJobLimit");
}

TEST(Ledger, ForgetsWhatLeavesTheWindow) {
  const Time start = VirtualSite::origin;
  Ledger ledger(168h);
  const auto hours_at = [&](Duration time) {
    return ledger.used(start + time - 168h, start + time).front() / 3600;
  };
  ledger.open({2}, start, start + 1h);
  EXPECT_NEAR(hours_at(10h), 20, 1e-6);
  ledger.close({2}, start + 9h, start + 10h);
  EXPECT_NEAR(hours_at(168h), 18, 1e-6);
  EXPECT_NEAR(hours_at(172h + 30min), 9, 1e-6);
  EXPECT_NEAR(hours_at(1000h), 0, 1e-6);
}

}  // namespace
}  // namespace braid
