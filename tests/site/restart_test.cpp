#include <csignal>

#include "support/live_site.hpp"

namespace braid {
namespace {

class Restart : public LiveSite {
 protected:
  /// Job 1 runs until "go", and job 2 waits behind it.
  void start_two_jobs(const std::string& options = "") {
    up(one_core);
    submit(options, fmt::format("echo attempt $BRAID_ATTEMPT; echo $PPID >pid; mv pid shepherd; {}",
                                until_go));
    submit("", "echo second");
    ASSERT_TRUE(appears("shepherd"));
  }

  /// Kills the supervisor and a rank, which ends the world for good.
  void crash() {
    const int rank = json("nodes")[0]["pid"];
    const std::string launcher =
        ok(fmt::format("awk '/^PPid/ {{print $2}}' /proc/{}/status", rank));
    ok(fmt::format("kill -9 $(awk '/^PPid/ {{print $2}}' /proc/{}/status)", launcher));
    ::kill(rank, SIGKILL);
    ASSERT_TRUE(
        eventually([&] { return std::ranges::count(processes(), std::stoi(launcher)) == 0; }));
  }
};

TEST_F(Restart, DownRequeuesWhatRunsAndKeepsWhatWaits) {
  start_two_jobs();
  EXPECT_EQ(ok("braid down"), "Braid is down; it interrupted 1 job.");
  EXPECT_TRUE(processes().empty());
  EXPECT_EQ(ok("ls tmp"), "");

  ok("touch go; braid up; braid wait --all");
  EXPECT_EQ(job("1")["attempts"], 2);
  EXPECT_EQ(ok("braid logs 1"), "attempt 1\nbraid: REQUEUED: the site was stopped\nattempt 2");
  EXPECT_EQ(job("2")["cluster"], "tiny");
  EXPECT_EQ(submit("", "true"), "3");
}

TEST_F(Restart, DownNeverRerunsAJobThatForbidsIt) {
  start_two_jobs("--no-requeue");
  ok("braid down; braid up; braid wait 2");
  EXPECT_EQ(job("1")["state"], "CANCELLED");
}

TEST_F(Restart, KeptJobsRunOnAndKeepTheirCores) {
  start_two_jobs();
  EXPECT_EQ(ok("braid down --keep-jobs"), "Braid is down; it left 1 job running.");
  ok("braid up");
  EXPECT_EQ(job("1")["state"], "RUNNING");
  EXPECT_EQ(job("2")["state"], "PENDING");
  ok("touch go; braid wait --all");
  EXPECT_EQ(ok("braid logs 1"), "attempt 1");
}

TEST_F(Restart, AJobThatEndsWhileTheWorldIsDeadKeepsItsResult) {
  start_two_jobs();
  crash();
  write("go", "");
  ASSERT_TRUE(eventually([&] { return processes().size() == 3; }));  // two keepers and a shepherd
  ok("braid up; braid wait 1 2");
  EXPECT_EQ(job("1")["attempts"], 1);
}

TEST_F(Restart, ASubmissionIsOnDiskOnceItsIdIsPrinted) {
  start_two_jobs();
  const int root =
      std::stoi(ok("ss -Hxlp | grep \"$(cut -d' ' -f2 run/endpoint)\" | grep -oP 'pid=\\K\\d+'"));
  const std::string id = ok(fmt::format("braid submit -- true && kill -KILL {}", root));
  ok("touch go; braid wait " + id);
}

TEST_F(Restart, AJobWhoseShepherdDiesIsKilledAndRunAgain) {
  start_two_jobs();
  ok("kill -KILL $(cat shepherd)");
  ASSERT_TRUE(eventually([&] { return read("braid-1.out") == "attempt 1\nattempt 2\n"; }));
  ok("touch go; braid wait --all; braid usage");
  EXPECT_EQ(h5py("j = f['jobs']; print(j['state'][0].decode(), j['standard_core_seconds'][0])"),
            "NODE_FAIL 0.0");
}

TEST_F(Restart, TheLedgerSurvives) {
  up(one_core);
  ok("braid submit --wait -- sleep 0.1");
  const double before = json("shares")[0]["usage"];
  ok("braid down; braid up");
  EXPECT_GE(before, 0.1);
  EXPECT_NEAR(json("shares")[0]["usage"], before, 1e-6);
}

TEST_F(Restart, AJobWhoseClusterIsGoneWaitsForIt) {
  up(two_clusters);
  submit("-M slow", until_go);
  ok("braid down");
  up(one_core);
  EXPECT_EQ(job("1")["reason"], "NoNodeFits");
  ok("braid down; touch go");
  up(two_clusters);
  ok("braid wait 1");
}

}  // namespace
}  // namespace braid
