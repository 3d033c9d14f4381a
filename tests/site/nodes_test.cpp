// Jobs on several nodes, and what holds each job to what it was given.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "local/node/hardware.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

using Nodes = LiveSite;

/// Shell that holds so many MiB of memory until it is stopped.
std::string holding(int mebibytes) {
  return fmt::format("/usr/bin/python3 -c 'import time; x = b\"x\" * ({} << 20); time.sleep(999)'",
                     mebibytes);
}

TEST_F(Nodes, APlainMpirunSpansTheJobsNodesAndNoOthers) {
  up(two_clusters);
  const auto done = ended(submit(
      "-N 2 -n 4", "mpirun pi; pi; mpirun sh -c 'echo $BRAID_NODENAME $TMPDIR' | sort -u | wc -l"));
  EXPECT_EQ(done["nodes"], (nlohmann::json{"fast-1", "fast-2"}));
  EXPECT_EQ(ok("braid logs 1"), "pi = 3.14159265 from 4 ranks\npi = 3.14159265 from 1 ranks\n2");
  EXPECT_EQ(ended(submit("", "mpirun -H elsewhere true"))["state"], "FAILED");
  EXPECT_THAT(ok("braid logs 2"), HasSubstr("host elsewhere is not one of this job's nodes"));
}

TEST_F(Nodes, TwoJobsOnOneNodeHaveCoresOfTheirOwnEvenUnderMpirun) {
  const Hardware hardware = detect_hardware();
  if (hardware.core_quota < 2 || hardware.core_quota != std::ssize(hardware.cores)) {
    GTEST_SKIP() << "jobs are bound only where there are whole cores for them";
  }
  up("[[cluster]]\nname = 'c'\nhosts = ['localhost']\nspeed = 1\n");
  submit("-a 1-2",
         fmt::format(
             "mpirun grep Cpus_allowed_list /proc/self/status; touch ran$BRAID_ARRAY_TASK_ID; {}",
             until_go));
  ASSERT_TRUE(appears("ran1") && appears("ran2"));
  EXPECT_NE(read("braid-1_1.out"), read("braid-1_2.out"));
}

TEST_F(Nodes, ACancelLeavesNothingOnAnyNodeAndARestartLosesNothing) {
  up(two_clusters);
  const std::string id =
      submit("-N 2", "mpirun sh -c 'trap \"\" TERM; echo $$ >$BRAID_NODENAME; exec sleep 999'");
  ASSERT_TRUE(appears("fast-1") && appears("fast-2"));
  ok("braid down --keep-jobs; braid up");
  EXPECT_EQ(job(id)["state"], "RUNNING");
  EXPECT_EQ(json("nodes")[1]["allocated_cores"], 1);
  ok("braid cancel " + id);
  EXPECT_EQ(ended(id)["state"], "CANCELLED");
  EXPECT_EQ(shell("test -e /proc/$(cat fast-1) -o -e /proc/$(cat fast-2)").status, 1);
  EXPECT_EQ(json("nodes")[1]["allocated_cores"], 0);
}

TEST_F(Nodes, AProcessThatPassesTheMemoryLimitEndsTheJobWhateverItsScriptSays) {
  up(two_clusters);
  const auto brief = ended(submit("--mem 50M", "/usr/bin/python3 -c 'b\"x\" * (200 << 20)'; true"));
  EXPECT_EQ(brief["state"], "OUT_OF_MEMORY");
  EXPECT_THAT(ok("braid logs 1"),
              testing::ContainsRegex("peaked at [.0-9]+M, over its limit of 50M"));

  write("rank.sh", "[ $BRAID_NODENAME = fast-1 ] || " + holding(200));
  const auto remote = ended(submit("-N 2 --mem 100M", "mpirun sh rank.sh; true"));
  EXPECT_EQ(remote["state"], "OUT_OF_MEMORY");
  EXPECT_THAT(remote["reason"], HasSubstr("on node fast-2"));
  EXPECT_GT(remote["max_rss"], 100 << 20);
  EXPECT_EQ(ended(submit("-d afterok:1", "true"))["state"], "CANCELLED");
}

TEST_F(Nodes, AMappedFileDoesNotCountAgainstTheLimit) {
  up(one_core);
  write("map.py",
        "import mmap, time\nf = open('big', 'rb')\nm = mmap.mmap(f.fileno(), 0, "
        "prot=mmap.PROT_READ)\n"
        "sum(m[i] for i in range(0, len(m), 4096))\ntime.sleep(2.5)\n");
  ok("head -c 150M /dev/zero >big; braid submit -W --mem 50M -- /usr/bin/python3 map.py");
}

TEST_F(Nodes, AJobMayPassItsPartOfTheMemoryUntilTheNodeRunsShort) {
  up("[[cluster]]\nname = 'c'\nhosts = ['localhost']\ncores = 4\nmemory = '400M'\nspeed = 1\n");
  const std::string over = submit("", holding(220));
  ASSERT_TRUE(eventually([&] {
    return shell("braid usage").status == 0 &&
           h5py("print(max(f['samples/used_memory']) > 200 << 20)") == "True";
  }));
  EXPECT_EQ(job(over)["state"], "RUNNING");
  const std::string neighbour = submit("--mem 250M", holding(180));
  EXPECT_THAT(ended(over)["reason"], HasSubstr("its node ran short"));
  EXPECT_EQ(job(neighbour)["state"], "RUNNING");
}

TEST_F(Nodes, HoweverAJobEndsItsStraysAndItsScratchAreGoneBeforeItsCoreIsReused) {
  up(one_core);
  write("outside/kept", "x");
  write(
      "leave.sh",
      R"(ln -s $PWD/outside $TMPDIR/link; mkdir $TMPDIR/ro; touch $TMPDIR/ro/file; chmod a-w $TMPDIR/ro
echo $TMPDIR >scratch
(setsid sh -c 'trap "" TERM; echo $$ >stray.new; mv stray.new stray; exec sleep 999' &)
until [ -e stray ]; do sleep 0.02; done
)");
  for (const auto& [options, rest, state] :
       {std::tuple("", "true", "COMPLETED"),
        {"-t 2s", "sleep 999", "TIMEOUT"},
        {"", "braid cancel $BRAID_JOB_ID; sleep 999", "CANCELLED"},
        {"--tmp 1M", "head -c 5M /dev/zero >$TMPDIR/big; sleep 999", "OUT_OF_MEMORY"}}) {
    const std::string first = submit(options, std::string(". ./leave.sh; ") + rest);
    const std::string next =
        submit("", "[ ! -e /proc/$(cat stray) -a ! -e $(cat scratch) ] && rm stray");
    EXPECT_EQ(ended(next)["state"], "COMPLETED") << state;
    EXPECT_EQ(job(first)["state"], state);
  }
  EXPECT_THAT(job("7")["reason"], HasSubstr("scratch space peaked at"));
  EXPECT_EQ(read("outside/kept"), "x");
}

TEST_F(Nodes, TwoJobsNeverOverlapWhoseScratchDoesNotFitTogether) {
  up("[[cluster]]\nname = 'c'\nhosts = ['localhost']\ncores = 4\nmemory = '1T'\nscratch = "
     "'100G'\nspeed = 1\n");
  submit("--tmp 60G", fmt::format("touch begun; {}", until_go));
  ASSERT_TRUE(appears("begun"));
  submit("--tmp 60G", "true");
  EXPECT_THAT(ok("braid why 2"), HasSubstr("it lacks 20G of scratch"));
  write("go", "");
  EXPECT_GE(ended("2")["start"], job("1")["end"]);
}

TEST_F(Nodes, AnIllegalInstructionGivesAHint) {
  up(one_core);
  EXPECT_THAT(ended(submit("", "sh -c 'kill -ILL $$'; exit $?"))["reason"],
              HasSubstr("-C avx512f"));
}

TEST_F(Nodes, AClustersHooksRunAroundTheJobOnEachNode) {
  up(R"([[cluster]]
name = "c"
hosts = ["localhost", "localhost"]
cores = 1
speed = 1
env = "set -- lost; export SET_UP=$BRAID_CLUSTER"
prolog = "echo ready $BRAID_NODENAME $MINE >$BRAID_JOB_TMPDIR/note"
epilog = "cp $BRAID_JOB_TMPDIR/note $BRAID_TEST_FOLDER/after-$BRAID_NODENAME; sleep 999 &"
[[cluster]]
name = "d"
hosts = ["localhost"]
cores = 1
speed = 1
env = { SET_UP = "a $b" }
)");
  ok("MINE=x braid submit -W -N 2 --wrap 'mpirun printenv SET_UP'; braid submit -W -M d -- "
     "printenv SET_UP");
  EXPECT_EQ(ok("cat braid-1.out braid-2.out after-c-1 after-c-2"),
            "c\nc\na $b\nready c-1\nready c-2");
}

TEST_F(Nodes, AFailedPrologOrEpilogDrainsItsNodeAndCostsTheJobNothing) {
  up(R"([[cluster]]
name = "c"
hosts = ["localhost", "localhost"]
cores = 1
speed = 1
prolog = "echo no disk; [ $BRAID_NODENAME != c-1 ]"
epilog = "exit 3"
)");
  ok("braid submit -W --no-requeue --wrap 'echo ran >>runs'");
  EXPECT_EQ(read("runs"), "ran\n");
  const auto nodes = json("nodes");
  EXPECT_EQ(nodes[0]["reason"], "the prolog exited with 1: no disk");
  EXPECT_EQ(nodes[1]["reason"], "the epilog exited with 3");
  EXPECT_EQ(nodes[1]["state"], "drained");
}

TEST_F(Nodes, TheMailHookHearsOfWhatWasAskedForAndNamesStayText) {
  up(one_core + std::string(R"([mail]
command = 'echo "$BRAID_JOB_ID $BRAID_JOB_STATE $BRAID_JOB_NAME $BRAID_MAIL_USER" >>$BRAID_TEST_FOLDER/mail'
)"));
  shell(
      "braid submit -W --mail-type FAIL -- true; braid submit -W --mail-type BEGIN,FAIL "
      "--mail-user a@b -a 1-3 -J '$(id)' -- false");
  EXPECT_TRUE(eventually([&] {
    return read("mail") == "2 RUNNING $(id) a@b\n2 FAILED $(id) a@b\n";
  })) << read("mail");
}

TEST_F(Nodes, GpusAreFoundByAskingTheDriverAndDealtOut) {
  write("bin/nvidia-smi",
        "#!/bin/sh\nfor i in 0 1 2 3; do echo \"GPU $i: A100 (UUID: GPU-$i)\"; done");
  write("braid.toml", "[[cluster]]\nname = 'c'\nhosts = ['localhost', 'localhost']\nspeed = 1\n");
  ok("chmod +x bin/*; PATH=$PWD/bin:$PATH env -u CUDA_VISIBLE_DEVICES braid up -c braid.toml");
  EXPECT_EQ(json("clusters")[0]["gpus"], 4);
  EXPECT_EQ(ok("braid run -l -N 2 --gpus-per-node 2 printenv CUDA_VISIBLE_DEVICES | sort"),
            "0: 0,1\n1: 2,3");
  EXPECT_EQ(ok("braid run sh -c 'echo \"[${CUDA_VISIBLE_DEVICES-unset}]\"'"), "[]");
}

}  // namespace
}  // namespace braid
