// Shares, preemption and maintenance on a real site.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

class Policies : public LiveSite {
 protected:
  bool becomes(const std::string& id, std::string_view state) {
    return eventually([&] { return job(id)["state"] == state; });
  }
};

TEST_F(Policies, WhyQueueAndTestOnlyAgreeOnAWaitingJob) {
  up(two_clusters);
  const std::string holder = submit("-M slow --mem 6G -t 100", until_go);
  ASSERT_TRUE(becomes(holder, "RUNNING"));
  const double free_at = job(holder)["start"].get<double>() + 6000;

  const auto trial = nlohmann::json::parse(ok("braid submit --test-only --json --mem 4G -- true"));
  EXPECT_EQ(json("queue").size(), 1);
  const std::string id = submit("--mem 4G", "true");
  EXPECT_EQ(id, "2");
  const auto why = json("why " + id);
  EXPECT_EQ(trial["clusters"], why["clusters"]);
  EXPECT_EQ(why["clusters"][1]["lacking"]["memory"], 2L << 30);
  EXPECT_NEAR(why["expected_start"], free_at, 1);
  EXPECT_EQ(json("queue")[1]["expected_start"], why["expected_start"]);
  EXPECT_THAT(ok("braid why " + id),
              testing::AllOf(HasSubstr("On fast, it can never fit"),
                             HasSubstr("On slow, it lacks 2G of memory, held by job 1."),
                             HasSubstr("With --mem=2G, it would start there now.")));
  EXPECT_THAT(ok("braid submit --test-only -- true"), HasSubstr("It should start on fast now."));
  EXPECT_THAT(ok("braid why 1"), HasSubstr("RUNNING"));
  EXPECT_THAT(refusal("braid submit --test-only --mem 128G -- true"), HasSubstr("can ever fit"));
}

TEST_F(Policies, ReloadAppliesNewSharesAndKeepsJobsAndTheLedger) {
  const std::string site = two_clusters + std::string("[[account]]\nname = \"a\"\n");
  up(site + "max = { cores = 1 }\n");
  ok("braid submit -W -A a -- sleep 0.1");
  const std::string first = submit("-A a", until_go);
  const std::string second = submit("-A a", until_go);
  EXPECT_EQ(job(second)["reason"], "AccountLimit");

  write("braid.toml", site + "wieght = 3\n");
  EXPECT_THAT(refusal("braid reload"), HasSubstr("nearest known key is 'weight'"));
  write("braid.toml", one_core);
  EXPECT_THAT(refusal("braid reload"), HasSubstr("which the file removes"));
  EXPECT_EQ(job(second)["state"], "PENDING");

  write("braid.toml", site + "weight = 3\n[[account]]\nname = \"b\"\n");
  ok("braid reload");
  EXPECT_TRUE(becomes(second, "RUNNING"));
  const auto shares = json("shares");
  EXPECT_EQ(shares[0]["entitled_cores"], 6);
  EXPECT_EQ(shares[0]["running_cores"], 2);
  EXPECT_GE(shares[0]["usage"], 0.2);
  ok("touch go; braid wait --all");
  EXPECT_EQ(job(first)["attempts"], 1);
}

TEST_F(Policies, APreemptedJobIsSignalledGivenItsGraceAndRunAgain) {
  up(one_core + std::string(R"(
[preemption]
after = "1s"
grace = "1m"
[[account]]
name = "owner"
min = { cores = 1 }
)"));
  const std::string guest =
      submit("--preemptible",
             fmt::format("trap 'touch told' TERM; touch ready; ({0}); {0}; echo saved", until_go));
  ASSERT_TRUE(appears("ready"));
  const std::string owed = submit("-A owner", "true");
  ASSERT_TRUE(appears("told"));
  EXPECT_EQ(job(owed)["state"], "PENDING");
  ok("touch go; braid wait --all; braid usage");
  EXPECT_LT(job(owed)["end"], job(guest)["start"]);
  EXPECT_THAT(ok("braid logs 1"), HasSubstr("saved\nbraid: PREEMPTED"));
  EXPECT_EQ(h5py("print(*f['jobs/state'].asstr())"), "PREEMPTED COMPLETED COMPLETED");
}

TEST_F(Policies, ADrainLetsJobsFinishAndOutlastsARestart) {
  up(one_core);
  ASSERT_TRUE(becomes(submit("", until_go), "RUNNING"));
  EXPECT_THAT(ok("braid drain tiny-1 --reason 'bad fan'"), HasSubstr("1 job will run on"));
  EXPECT_EQ(json("nodes")[0]["state"], "draining");
  const std::string id = submit("", "true");
  ok("touch go; braid wait 1; braid down; braid up");
  EXPECT_EQ(json("nodes")[0]["state"], "drained");
  EXPECT_EQ(json("nodes")[0]["reason"], "bad fan");
  EXPECT_EQ(job(id)["reason"], "Maintenance");
  EXPECT_THAT(refusal("braid resume tiny-2"), HasSubstr("the nearest node is 'tiny-1'"));
  ok("braid resume tiny; braid wait " + id);
  EXPECT_THAT(refusal("braid resume tiny"), HasSubstr("is drained"));
}

TEST_F(Policies, AWindowHoldsBackWhatWouldRunIntoItUntilItEndsOrIsCancelled) {
  up(one_core);
  ok("braid reserve --start now+1h --duration 1h");
  const std::string too_long = submit("-t 2h", "true");
  ok("braid submit -W -t 30m -- true");
  EXPECT_EQ(job(too_long)["expected_start"], json("reserve")[0]["end"]);
  ok("braid reserve --cancel 1; braid wait " + too_long);

  const double end = json("reserve tiny -t 1s")[0]["end"];
  EXPECT_GE(ended(submit("", "true"))["start"], end);
  EXPECT_TRUE(json("reserve").empty());
  EXPECT_THAT(refusal("braid reserve --start 08:00"), HasSubstr("--duration or --end"));
  EXPECT_THAT(refusal("braid reserve --end 2020-01-01"), HasSubstr("in the past"));
}

}  // namespace
}  // namespace braid
