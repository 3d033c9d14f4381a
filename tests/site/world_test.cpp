#include <unistd.h>

#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;
using World = LiveSite;

/// A quick probe input, for tests that need a rating and not a good one.
constexpr const char* tiny_probe =
    "sed 's/^2496/200/' " SOURCE_DIR
    "/hpl-configs/quick.dat >tiny.dat; printf '[probe]\\ninput = \"tiny.dat\"\\n' >tiny.toml; ";

TEST_F(World, EachNodeIsARankOfItsCluster) {
  up(two_clusters);
  const auto nodes = json("nodes");
  ASSERT_EQ(nodes.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(nodes[i]["rank"], i + 1);
    EXPECT_EQ(nodes[i]["host"], host_name());
    EXPECT_EQ(nodes[i]["state"], "idle");
    EXPECT_THAT(read_kernel_file(fmt::format("/proc/{}/environ", nodes[i]["pid"].get<int>())),
                HasSubstr(fmt::format("OMPI_COMM_WORLD_RANK={}", i + 1)));
  }
  EXPECT_EQ(ok("braid clusters"),
            "CLUSTER  NODES  CORES  BUSY  MEMORY  GPUS  GFLOP/S  SPEED  RATING\n"
            "fast         2      4     0      4G     0     80.0      2  declared\n"
            "slow         1      4     0      8G     2     20.0    0.5  declared");
}

TEST_F(World, ABareMpirunServesUntilDownAndItsBindingDoesNotReachJobs) {
  ok(tiny_probe + fmt::format("({} --bind-to core:overload-allowed -n 2 braidd -c tiny.toml; echo "
                              "$? >s; mv s status) >bare.log 2>&1 &",
                              mpirun));
  ASSERT_TRUE(appears("run/endpoint")) << read("bare.log");
  EXPECT_EQ(json("clusters")[0]["name"], "local");
  EXPECT_EQ(
      ok("braid logs -f " + submit("--exclusive", "grep Cpus_allowed_list /proc/self/status")),
      ok("grep Cpus_allowed_list /proc/self/status"));
  ok("braid down");
  ASSERT_TRUE(appears("status"));
  EXPECT_EQ(read("status"), "0\n");
}

TEST_F(World, AnInterruptedMpirunSavesTheUsageFirst) {
  write("braid.toml", one_core);
  const std::string launcher =
      ok(fmt::format("{} -n 2 braidd -c braid.toml >bare.log 2>&1 & echo $!", mpirun));
  ASSERT_TRUE(appears("run/endpoint")) << read("bare.log");
  ok("braid submit -W -- true; kill " + launcher);
  ASSERT_TRUE(eventually([&] { return processes().empty(); }));
  EXPECT_EQ(json("usage")[0]["attempts"], 1);
}

TEST_F(World, AnEnclosingAffinityMaskIsHonoured) {
  const int processor = processors_of(0).back();
  ok(tiny_probe + fmt::format("taskset -c {} braid up -c tiny.toml", processor));
  const auto node = json("nodes")[0];
  EXPECT_EQ(node["cores"], 1);
  EXPECT_GT(node["memory"], 0);
  EXPECT_GT(node["scratch"], 0);
  EXPECT_EQ(node["flags"].size(),
            std::stoul(ok("grep -m1 -E '^(flags|Features)' /proc/cpuinfo | cut -d: -f2 | wc -w")));
  EXPECT_EQ(ok("braid logs -f " + submit("", "mpirun grep Cpus_allowed_list /proc/self/status")),
            fmt::format("Cpus_allowed_list:\t{}", processor));
}

TEST_F(World, OnOneMachineNothingListensBeyondLoopback) {
  up(two_clusters);
  submit("-N 2", "OMPI_MCA_btl=self,tcp mpirun pi 99999999999999");
  std::vector<std::string> pids;
  const auto listeners = [&] {
    pids.clear();
    for (const int pid : processes()) pids.push_back(fmt::format("pid={},", pid));
    return ok(fmt::format("ss -Hltunp | grep -E '{}' | awk '{{print $5, $7}}'", join(pids, "|")));
  };
  ASSERT_TRUE(eventually([&] {
    const std::string found = listeners();
    return found.find("\"pi\"") != found.rfind("\"pi\"") &&
           found.find("\"orted\"") != std::string::npos;
  }));
  EXPECT_THAT(split(listeners(), '\n'),
              testing::Each(testing::ContainsRegex("^(127.0.0.1|\\[::1\\]):")));
}

TEST_F(World, IdleRanksSleep) {
  up(two_clusters);
  ok("braid submit -W -a 1-20 -- true");
  // A rank that spins is always runnable, however busy the machine is.
  for (const int pid : processes()) {
    EXPECT_TRUE(eventually([&] {
      return ok(fmt::format(
                 "for i in $(seq 20); do cut -d' ' -f3 /proc/{}/task/*/stat; done | sort -u",
                 pid)) == "S";
    })) << pid;
  }
}

TEST_F(World, TheRunDirectoryMayHaveALongOddPath) {
  write("braid.toml", one_core);
  const std::string dir = fmt::format("--dir 'my runs/é/{}'", std::string(200, 'd'));
  EXPECT_EQ(
      ok(fmt::format(
          "braid up {0} -c braid.toml >/dev/null; braid {0} submit -W -- true; braid down {0}",
          dir)),
      "1\nBraid is down.");
}

TEST_F(World, AnInstalledCopyRunsFromAnyPrefix) {
  ok("cmake --install " BUILD_DIR " --prefix 'my prefix'");
  write("braid.toml", one_core);
  ok("PATH=\"$PWD/my prefix/bin:$PATH\"; braid up -c braid.toml && braid submit -W --wrap 'mpirun "
     "pi' && braid usage");
  EXPECT_EQ(ok("braid logs 1"), "pi = 3.14159265 from 1 ranks");
  EXPECT_THAT(ok("ldd 'my prefix/bin/braid'"),
              testing::Not(testing::ContainsRegex("libmpi|libhdf5")));
}

TEST_F(World, SeparateHostsFormOneSite) {
  if (shell("unshare --net --mount --uts true").status != 0)
    GTEST_SKIP() << "making network namespaces needs root";
  write("braid.toml",
        "[[cluster]]\nname = 'a'\nhosts = ['n[1-2]']\ncores = 1\nspeed = 1\n"
        "[[cluster]]\nname = 'b'\nhosts = ['n3']\ncores = 1\nspeed = 1\n");
  write("job.sh",
        "touch at-$(hostname); until [ $(ls at-* | wc -l) = 3 ]; do sleep 0.02; done; mpirun pi\n" +
            std::string(200'000, '#'));
  ok(SOURCE_DIR
     "/tests/support/with-hosts 3 sh -c 'braid up -c braid.toml && { braid submit -W -t 60s -a 1-3 "
     "job.sh; braid down; }'");
  EXPECT_EQ(ok("echo at-*; cat braid-*.out | uniq -c | xargs"),
            "at-n1 at-n2 at-n3\n3 pi = 3.14159265 from 1 ranks");
  EXPECT_EQ(h5py("print(*sorted(n.decode() for n in f['jobs/nodes']))"), "n1 n2 n3");
}

}  // namespace
}  // namespace braid
