// Jobs that wait for each other, for a time or for a word, and changes to them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

class Workflows : public LiveSite {
 protected:
  void SetUp() override { up(two_clusters); }

  /// The first letter of each job's state, or each task's.
  std::string states() {
    std::string letters;
    for (const auto& each : json("queue --all"))
      letters += each["state"] == "CANCELLED" ? 'X' : each["state"].get<std::string>().front();
    return letters;
  }
};

TEST_F(Workflows, DependantsRunOrAreCancelledByHowTheirParentsEndEvenOverARestart) {
  submit("", fmt::format("{}; exit 1", until_go));
  submit("", until_go);
  for (const char* dependency : {"afterok:1", "afterok:3", "afternotok:1", "afterany:1:2",
                                 "afterok:1?afterok:2", "afterok:2,afternotok:2"}) {
    submit(fmt::format("-d '{}'", dependency), "true");
  }
  ok("braid submit -W -d after:1 -- true; braid down --keep-jobs; braid up");
  EXPECT_EQ(states(), "RRPPPPPPC");
  EXPECT_THAT(ok("braid why 3"), HasSubstr("it waits for other jobs (afterok:1)"));
  shell("touch go; braid wait --all");
  EXPECT_EQ(states(), "FCXXCCCXC");
  EXPECT_THAT(job("3")["reason"], HasSubstr("job 1 is FAILED"));
  EXPECT_THAT(job("4")["reason"], HasSubstr("job 3 is CANCELLED"));

  EXPECT_EQ(ended(submit("-d afterok:2", "true"))["state"], "COMPLETED");
  EXPECT_EQ(ended(submit("-d afterok:1", "true"))["state"], "CANCELLED");
  EXPECT_THAT(refusal("braid submit -d afterok:99 -- true"), HasSubstr("there is no job 99"));
  EXPECT_THAT(refusal("braid submit -d afterko:1 -- true"), HasSubstr("the nearest is 'afterok'"));
}

TEST_F(Workflows, EachTaskCanFollowItsParentsTask) {
  submit("-a 1-3", fmt::format("case $BRAID_ARRAY_TASK_ID in 1) {};; 2) exit 1;; esac", until_go));
  submit("-a 1-3 -d aftercorr:1", "true");
  ok("braid wait 2_3; braid submit -W -d afternotok:1_2 -- true");
  EXPECT_EQ(job("2_1")["reason"], "Dependency");
  EXPECT_THAT(job("2_2")["reason"], HasSubstr("job 1_2 is FAILED"));
  ok("touch go; braid wait 2_1");
}

TEST_F(Workflows, ASingletonWaitsForEveryEarlierJobOfItsName) {
  submit("-J same", until_go);
  submit("-J same -d singleton", "true");
  submit("-J same -d singleton", "true");
  ok("braid cancel 2; braid submit -W -J other -d singleton -- true");
  EXPECT_EQ(states(), "RXPC");
  ok("touch go; braid wait 3");
}

TEST_F(Workflows, AHeldJobWaitsForItsReleaseAndATimedOneForItsTime) {
  submit("--hold", "true");
  submit("--begin now+1h", "true");
  ok("braid down; braid up");
  EXPECT_EQ(job("1")["reason"], "JobHeldUser");
  EXPECT_EQ(job("2")["reason"], "BeginTime");
  EXPECT_EQ(job("2")["expected_start"], job("2")["begin"]);
  ok("braid hold 2; braid release 1 2; braid update 2 --begin now+1; braid wait 1 2");
  EXPECT_GE(job("2")["start"], job("2")["begin"]);
  EXPECT_THAT(refusal("braid hold 1"), HasSubstr("job 1 has ended"));
}

TEST_F(Workflows, RequeueRunsAJobAgainWhetherItRunsOrHasEnded) {
  submit("", fmt::format("echo try $BRAID_ATTEMPT; touch began; {}", until_go));
  ASSERT_TRUE(appears("began"));
  ok("braid requeue 1");
  ASSERT_TRUE(eventually([&] { return read("braid-1.out").ends_with("try 2\n"); }));
  ok("touch go; braid wait 1; braid requeue 1; braid wait 1");
  EXPECT_EQ(job("1")["attempts"], 3);

  EXPECT_EQ(ended(submit("-a 1-2", "[ $BRAID_ARRAY_TASK_ID = 1 -o -e mended ]"))["state"],
            "FAILED");
  ok("touch mended; braid requeue 2_2; braid wait 2");
  EXPECT_EQ(job("2_1")["attempts"], 1);
}

TEST_F(Workflows, UpdateChangesAWaitingJobAndARunningOnesLimit) {
  submit("--hold", "echo $BRAID_NTASKS $BRAID_CLUSTER");
  EXPECT_THAT(refusal("braid update 1 --mem 1T"), HasSubstr("can ever fit"));
  ok("braid update 1 -n 3 -M slow -J renamed; braid down; braid up; braid release 1; braid wait 1");
  EXPECT_EQ(ok("braid logs 1"), "3 slow");
  EXPECT_EQ(job("1")["name"], "renamed");

  submit("-t 1h", "touch began; sleep 999");
  ASSERT_TRUE(appears("began"));
  EXPECT_THAT(refusal("braid update 2 -n 2"), HasSubstr("only -t can change"));
  ok("braid update 2 -t 1s");
  EXPECT_EQ(ended("2")["state"], "TIMEOUT");
  EXPECT_EQ(job("2")["time_limit"], 1);
}

TEST_F(Workflows, EachLineOfAFileIsATaskNumberedByItsLine) {
  write("lines.txt",
        "\xEF\xBB\xBF"
        "echo a $BRAID_ARRAY_TASK_ID\r\n\r\n# no\r\necho 'b  c' $BRAID_ARRAY_TASK_ID\r\n");
  ok("braid submit -W --each-line lines.txt");
  EXPECT_EQ(ok("cat braid-1_1.out braid-1_4.out"), "a 1\nb  c 4");
  EXPECT_EQ(states(), "CC");
}

TEST_F(Workflows, ASignalWarnsTheScriptOrItsProgramsOfTheLimit) {
  write("job.sh",
        "trap 'echo script' USR1\nsh -c 'trap \"echo program; exit\" USR1; while :; do sleep 0.05; "
        "done' &\nwait\n");
  ok("braid submit -t 100s --signal USR1@98 job.sh; braid submit -t 100s --signal B:USR1@98 "
     "job.sh; braid wait 1 2 || true");
  EXPECT_EQ(ok("braid logs 1"), "program");
  EXPECT_THAT(ok("braid logs 2"), testing::StartsWith("script"));
}

TEST_F(Workflows, ExportChoosesTheEnvironment) {
  ok("export A=1 B=2; for list in NONE A,C=3 ALL,B=4; do braid submit -W -o all.$list --export "
     "$list --wrap 'echo $A-$B-$C'; done");
  EXPECT_EQ(ok("cat all.NONE all.A,C=3 all.ALL,B=4"), "--\n1--3\n1-4-");
}

TEST_F(Workflows, NodesAreChosenByNameAndByFeature) {
  const auto nodes = [&](const std::string& options) {
    return ended(submit(options, "true"))["nodes"].dump();
  };
  EXPECT_EQ(nodes("-w fast-2"), R"(["fast-2"])");
  EXPECT_EQ(nodes("-w 'fast-[1-2]'"), R"(["fast-1","fast-2"])");
  EXPECT_EQ(nodes("-x fast-1 -n 3"), R"(["slow-1"])");
  EXPECT_THAT(refusal("braid submit -w fats-1 -- true"), HasSubstr("the nearest is 'fast-1'"));
  EXPECT_THAT(refusal("braid submit -C no_such_flag -- true"),
              HasSubstr("no node has the feature"));

  ok("braid down");
  up(two_clusters + std::string("features = ['IB']\n"));
  const std::string flag = ok("grep -m1 -E '^(flags|Features)' /proc/cpuinfo | awk '{print $3}'");
  EXPECT_EQ(nodes("-C " + flag), R"(["fast-1"])");
  EXPECT_EQ(nodes("-C 'ib&" + flag + "|no_such_flag'"), R"(["slow-1"])");
}

TEST_F(Workflows, WaitDrawsItsProgressOnATerminalAlone) {
  submit("-a 1-3%1", fmt::format("{}; sleep 0.1", until_go));
  ok("script -qfec 'braid wait 1' screen >/dev/null 2>&1 </dev/null &");
  EXPECT_TRUE(
      eventually([&] { return read("screen").find("1 running, 2 waiting") != std::string::npos; }));
  EXPECT_EQ(shell("touch go; braid wait 1").err, "");
}

}  // namespace
}  // namespace braid
