#include <cmath>

#include "local/core/pressure.hpp"
#include "local/core/slots.hpp"
#include "local/keeper/job_start.hpp"
#include "local/node/gpus.hpp"
#include "local/node/hardware.hpp"
#include "local/node/processor.hpp"
#include "local/probe/linpack.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using testing::ElementsAre;

TEST(CgroupLimits, AreTheTightestOnTheWayDown) {
  ScratchFolder mount;
  mount.write("a/cpu.max", "250000 100000\n");
  mount.write("a/memory.max", "max\n");
  mount.write("a/b/cpu.max", "max 100000\n");
  mount.write("a/b/memory.max", "1000\n");
  EXPECT_THAT(cgroup_limits("0::/a/b\n", mount.path()), testing::FieldsAre(2, 1000));
  EXPECT_THAT(cgroup_limits("0::/\n", mount.path()),
              testing::FieldsAre(std::nullopt, std::nullopt));
}

TEST(CgroupLimits, AreReadFromVersionOneToo) {
  ScratchFolder mount;
  mount.write("cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
  mount.write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  mount.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  mount.write("memory/memory.limit_in_bytes", "2000\n");
  EXPECT_THAT(cgroup_limits("4:memory:/hidden\n2:cpu,cpuacct:/job\n", mount.path()),
              testing::FieldsAre(1, 2000));
}

TEST(Linpack, PassesHplsCheckAtAnyBlockSize) {
  for (const auto& [n, nb] : {std::pair(2, 4), {64, 64}, {101, 1}, {300, 64}, {50, 192}}) {
    const Solve solve = solve_linpack(n, nb);
    EXPECT_LT(solve.residual, 16) << n << " " << nb;
    EXPECT_GT(solve.gflops, 0);
  }
}

TEST(Linpack, TheCheckCatchesAWrongAnswer) {
  const std::vector<double> system{2, 0, 0, 4, 2, 8};  // diag(2, 4) x = (2, 8)
  EXPECT_EQ(scaled_residual(system, std::vector{1.0, 2.0}), 0);
  EXPECT_GT(scaled_residual(system, std::vector{1.0, 2.0 + 1e-12}), 16);
  EXPECT_TRUE(std::isnan(scaled_residual(system, std::vector{1.0, std::nan("")})));
}

TEST(Linpack, TheKernelFollowsTheFlags) {
  EXPECT_EQ(blas_kernel_for({"avx", "avx2", "fma", "avx512f", "avx512vl", "avx512dq", "avx512bw"}),
            "SkylakeX");
  EXPECT_EQ(blas_kernel_for({"avx", "avx2", "fma", "avx512f"}), "Haswell");
  EXPECT_EQ(blas_kernel_for({"sse2"}), std::nullopt);
}

TEST(Pressure, StopsOnlyAJobThatIsOverItsPlanOnANodeThatIsShort) {
  const AttemptId large{JobId{1}};
  const AttemptId over{JobId{2}};
  Pressure node({.cores = 2, .memory = 1000});
  node.add(large, {.memory = 800});
  node.add(over, {.memory = 100});
  EXPECT_FALSE(node.note({.attempt = over, .memory = 300, .scratch = 5}));
  EXPECT_EQ(node.note({.attempt = large, .memory = 700}).value().attempt, over);
  EXPECT_FALSE(node.note({.attempt = large, .memory = 800}));
}

TEST(Slots, AJobGetsTheFullestNumaDomainThatHoldsIt) {
  Slots slots({.cores = 8}, {0, 1, 0, 1, 0, 1, 0, 1});
  const auto take = [&](int cores) {
    Placement placement{.resources = {cores}};
    slots.choose(placement);
    slots.mark(placement, true);
    return placement;
  };
  EXPECT_THAT(take(2).cores, ElementsAre(0, 2));
  const Placement three = take(3);
  EXPECT_THAT(three.cores, ElementsAre(1, 3, 5));
  EXPECT_THAT(take(1).cores, ElementsAre(7));
  slots.mark(three, false);
  EXPECT_THAT(take(4).cores, ElementsAre(1, 3, 5, 4));
}

TEST(Gpus, AreThoseThatTheDriverListsAndTheSurroundingsAllow) {
  const std::string two = "GPU 0: NVIDIA A100 (UUID: GPU-a)\nGPU 1: NVIDIA A100 (UUID: GPU-b)\n";
  EXPECT_THAT(gpus_in(two, {}), ElementsAre("0", "1"));
  EXPECT_THAT(gpus_in(two, "1"), ElementsAre("1"));
  EXPECT_THAT(gpus_in(two, "GPU-b,-1,0"), ElementsAre("GPU-b"));
  EXPECT_THAT(gpus_in(two, ""), ElementsAre());
  EXPECT_THAT(gpus_in(two + "  MIG 3g.20gb     Device  0: (UUID: MIG-c)\n  MIG 1g.5gb      Device  "
                            "1: (UUID: MIG-d)\n",
                      {}),
              ElementsAre("GPU-a", "MIG-c", "MIG-d"));
  EXPECT_THAT(gpus_in("No devices were found\n", "0"), ElementsAre());
}

TEST(JobStart, AScriptRunsUnderTheInterpreterThatItNames) {
  const auto arguments = [](const std::string& script) {
    return script_arguments({.spec = {.command = {"job.sh", "x"}}, .script = script}, "copy");
  };
  EXPECT_THAT(arguments("#! /usr/bin/env  python3 \nprint()"),
              ElementsAre("/usr/bin/env", "python3", "copy", "x"));
  EXPECT_THAT(arguments("\n#!/bin/bash"), ElementsAre("/bin/bash", "copy", "x"));
  EXPECT_THAT(arguments("echo"), ElementsAre("/bin/sh", "copy", "x"));
}

TEST(JobStart, AJobSubmittedByAnMpiRankOfAJobStartsClean) {
  Environment parent;
  for (const auto* name :
       {"PMIX_NAMESPACE", "OMPI_COMM_WORLD_RANK", "BRAID_JOB_ID", "BRAID_ARRAY_TASK_ID",
        "BRAID_CPUS_PER_TASK", "OMP_NUM_THREADS", "MINE"}) {
    parent.set(name, "1");
  }
  const Environment child = job_environment(
      {}, {.spec = {.request = {.cores_per_task = 4}}, .environment = parent.packed()}, {});
  EXPECT_EQ(child.get("OMPI_COMM_WORLD_RANK"), std::nullopt);
  EXPECT_EQ(child.get("BRAID_ARRAY_TASK_ID"), std::nullopt);
  EXPECT_EQ(child.get("OMP_NUM_THREADS"), "4");
  EXPECT_EQ(child.get("MINE"), "1");
}

}  // namespace
}  // namespace braid
