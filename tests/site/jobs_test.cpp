#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;
using testing::Not;
using Jobs = LiveSite;

TEST_F(Jobs, AScriptsPlainMpirunGivesOneWorldOfItsTasksOnTheClusterThatFits) {
  up(two_clusters);
  write("job.sh", "#!/bin/sh\r\n#SBATCH --ntasks=3 -N1\r\n#SBATCH -J pi\r\nmpirun pi \"$1\"\r\n");
  const std::string id = ok("braid submit job.sh 1000000 && rm job.sh");
  ok("braid wait " + id);
  EXPECT_EQ(ok("braid logs " + id), "pi = 3.14159265 from 3 ranks");
  const auto done = job(id);
  EXPECT_EQ(done["state"], "COMPLETED");
  EXPECT_EQ(done["name"], "pi");
  EXPECT_EQ(done["cluster"], "slow");
  EXPECT_EQ(done["nodes"], nlohmann::json{"slow-1"});
  EXPECT_EQ(done["exit_code"], 0);
  EXPECT_EQ(done["attempts"], 1);
  EXPECT_LE(done["submit"], done["start"]);
  EXPECT_LT(done["start"], done["end"]);
}

TEST_F(Jobs, GoToTheFastestClusterThatTheyMayUse) {
  up(two_clusters);
  EXPECT_EQ(ended(submit("", "true"))["cluster"], "fast");
  EXPECT_EQ(ended(submit("--mem 4G", "true"))["cluster"], "slow");
  EXPECT_EQ(ended(submit("-p batch", "true"))["cluster"], "slow");
  EXPECT_EQ(ok("braid logs -f " + submit("--gpus 2", "echo $CUDA_VISIBLE_DEVICES")), "0,1");
}

TEST_F(Jobs, RunInTheSubmittersDirectoryAndEnvironmentAndNotTheSchedulers) {
  write("braid.toml", two_clusters);
  ok("SCHEDULERS=1 braid up -c braid.toml");
  write(
      "sub dir/job.sh",
      "pwd; umask; ls /proc/self/fd | wc -l; touch $TMPDIR/x; grep SigIgn /proc/self/status; env");
  ok("cd 'sub dir' && umask 027 && MINE='a b' OMPI_MCA_mine=1 braid submit --wait -n 2 job.sh");
  const auto lines = split(read("sub dir/braid-1.out"), '\n');
  EXPECT_EQ(lines.at(0), (path() / "sub dir").string());
  EXPECT_EQ(lines.at(1), "0027");
  EXPECT_EQ(lines.at(2), "4");  // the three streams, and the listing itself
  EXPECT_THAT(lines.at(3), testing::EndsWith("0000000"));  // no standard signal is ignored
  EXPECT_THAT(lines, testing::IsSupersetOf({"MINE=a b", "OMPI_MCA_mine=1", "BRAID_JOB_ID=1",
                                            "BRAID_ATTEMPT=1", "BRAID_CLUSTER=fast",
                                            "BRAID_NODELIST=fast-1", "BRAID_NTASKS=2"}));
  EXPECT_THAT(lines, Not(testing::Contains(testing::ContainsRegex(
                         "^(SCHEDULERS|PMIX_|OMPI_COMM|OMPI_MCA_pml|LD_PRELOAD)"))));
  EXPECT_EQ(ok("find tmp -name x"), "");
}

TEST_F(Jobs, ACommandsWordsStayWords) {
  up(one_core);
  ok(R"(braid submit -W -o out/deep/%j -e err -- sh -c 'printf "[%s]" "$@"; echo oops >&2' sh 'a  b' '$(touch x);' '')");
  EXPECT_EQ(read("out/deep/1"), "[a  b][$(touch x);][]");
  EXPECT_EQ(ok("braid logs -e 1"), "oops");
}

TEST_F(Jobs, ThatFailSayWhy) {
  up(one_core);
  const Ran waited = shell("braid submit --wait --wrap 'exit 3'");
  EXPECT_EQ(waited.status, 3);
  EXPECT_EQ(waited.err, "braid: job 1 is FAILED: exit code 3\n");
  EXPECT_EQ(ended(submit("", "kill -SEGV $$"))["reason"], "it was killed by SIGSEGV");
  EXPECT_EQ(ended(ok("braid submit -- no-such-program"))["reason"],
            "cannot run no-such-program: not found on PATH (on node tiny-1)");
  EXPECT_EQ(ended(submit("-D /no/such", "true"))["reason"],
            "cannot enter /no/such: No such file or directory (on node tiny-1)");
  EXPECT_THAT(ended(submit("-o /dev/null/x", "true"))["reason"],
              HasSubstr("cannot write /dev/null/x"));
}

TEST_F(Jobs, WaitAllReportsAFailureThatCameBeforeItOnce) {
  up(one_core);
  const std::string id = submit("", "exit 1");
  ASSERT_TRUE(eventually([&] { return job(id)["state"] == "FAILED"; }));
  EXPECT_EQ(refusal("braid wait --all"), "braid: job 1 is FAILED: exit code 1\n");
  submit("", "true");
  EXPECT_EQ(shell("braid wait --all").status, 0);
}

TEST_F(Jobs, AreStoppedAtTheirTimeLimitWithAllTheirProcesses) {
  up(one_core);
  const std::string id =
      submit("-t 1s", "(setsid sh -c 'trap \"\" TERM; echo $$ >pid; exec sleep 999' &); sleep 999");
  const auto done = ended(id);
  EXPECT_EQ(done["state"], "TIMEOUT");
  EXPECT_GE(done["end"].get<double>() - done["start"].get<double>(), 1);
  EXPECT_FALSE(std::filesystem::exists("/proc/" + ok("cat pid")));
  EXPECT_THAT(ok("braid logs " + id), HasSubstr("TIMEOUT: it reached its time limit of 0:01"));
}

TEST_F(Jobs, CanBeCancelledWaitingOrRunning) {
  up(one_core);
  const std::string running =
      submit("", "exec mpirun sh -c 'echo $$ >pid; mv pid rank; exec sleep 999'");
  const std::string waiting = submit("", "touch ran");
  ASSERT_TRUE(appears("rank"));
  const auto queue = json("queue");
  EXPECT_EQ(queue[0]["state"], "RUNNING");
  EXPECT_EQ(queue[1]["state"], "PENDING");
  EXPECT_EQ(queue[1]["start"], nullptr);
  EXPECT_EQ(json("nodes")[0]["state"], "allocated");
  EXPECT_THAT(refusal("braid logs " + waiting), HasSubstr("job 2 is PENDING"));

  ok("braid cancel " + waiting + " " + running);
  EXPECT_EQ(ended(running)["state"], "CANCELLED");
  EXPECT_EQ(ended(waiting)["state"], "CANCELLED");
  EXPECT_FALSE(std::filesystem::exists("/proc/" + ok("cat rank")));
  EXPECT_FALSE(has("ran"));
  EXPECT_EQ(json("queue").size(), 0);
  EXPECT_EQ(json("queue --all").size(), 2);
}

TEST_F(Jobs, AnArrayRunsEachTaskOnceOnEveryCluster) {
  up(two_clusters);
  ok("braid wait " + submit("-a 1-300 -o all.out", "echo $BRAID_ARRAY_TASK_ID $BRAID_CLUSTER"));
  EXPECT_EQ(ok("cut -d' ' -f1 all.out | sort -n"), ok("seq 300"));
  EXPECT_EQ(ok("cut -d' ' -f2 all.out | sort -u"), "fast\nslow");
  EXPECT_EQ(job("1")["task_states"],
            nlohmann::json::parse(R"([{"state": "COMPLETED", "tasks": 300}])"));
}

TEST_F(Jobs, AnArrayStaysOneRowAndItsTasksHaveNames) {
  up(two_clusters);
  submit("-a 0-999999%2", fmt::format("{}; echo task $BRAID_ARRAY_TASK_ID", until_go));
  ok("braid cancel '1_[4-999999]'");
  const auto queue = json("queue");
  ASSERT_EQ(queue.size(), 3);
  EXPECT_EQ(queue[2]["array_tasks"], "2-3");
  EXPECT_EQ(queue[2]["reason"], "JobArrayTaskLimit");
  write("go", "");
  ok("braid wait '1_[0-3]'");
  EXPECT_EQ(ok("braid logs 1_3"), "task 3");
  EXPECT_EQ(job("1")["state"], "CANCELLED");
}

TEST_F(Jobs, TheAccountFurthestBelowItsShareGoesNext) {
  up(std::string(one_core) + "[[account]]\nname = 'a'\n[[account]]\nname = 'b'\nweight = 3\n");
  submit("-A a", fmt::format("touch started; {}", until_go));
  submit("-A a", "echo a >>order");
  submit("-A b", "echo b >>order");
  ASSERT_TRUE(appears("started"));
  const auto shares = json("shares");
  EXPECT_EQ(shares[0]["running_cores"], 1);
  EXPECT_GT(shares[0]["usage"], 0);
  EXPECT_EQ(shares[1]["entitlement"], 0.75);
  EXPECT_EQ(shares[1]["pending"], 1);
  ok("touch go; braid wait --all");
  EXPECT_EQ(read("order"), "b\na\n");
}

TEST_F(Jobs, ALargeScriptReachesANodeThatIsNotTheLeader) {
  up(two_clusters);
  submit("-n 2", until_go);
  write("big.sh", "wc -c <$0; exit\n" + std::string((3 * mebibyte) - 16, '#'));
  const std::string id = ok("braid submit big.sh");
  EXPECT_EQ(ended(id)["nodes"][0], "fast-2");
  EXPECT_EQ(ok("braid logs " + id), std::to_string(3 * mebibyte));
}

TEST_F(Jobs, ANameStaysTextInTablesAndJson) {
  up(one_core);
  ok(R"(braid submit -W -J $'"\e[2J\xff' -- true)");
  EXPECT_THAT(ok("braid queue --all; braid show 1"), Not(HasSubstr("\x1b")));
  EXPECT_EQ(job("1")["name"], "\"\x1b[2J\uFFFD");
}

}  // namespace
}  // namespace braid
