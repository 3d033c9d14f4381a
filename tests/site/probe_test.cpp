#include "common/hpl/input.hpp"
#include "common/os/process.hpp"
#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

class Probe : public LiveSite {
 protected:
  void write_input(const std::string& name, int n, double threshold = 16) {
    HplInput input = sized_for({.cores = 1, .memory = gibibyte});
    input.sizes = {n};
    input.threshold = threshold;
    write(name, text_of(input));
  }

  /// Three alike nodes in two clusters.
  static constexpr const char* three_nodes =
      "[probe]\ninput = 'probe.dat'\n"
      "[[cluster]]\nname = 'a'\nhosts = ['localhost', 'localhost']\ncores = 1\nmemory = '1G'\n"
      "[[cluster]]\nname = 'b'\nhosts = ['localhost']\ncores = 1\nmemory = '100M'\n";

  void up_with_probe(int n) {
    write_input("probe.dat", n);
    up(three_nodes);
  }
};

TEST_F(Probe, WithNoSiteFileThisMachineIsOneRatedCluster) {
  ok("braid up");
  const auto clusters = json("clusters");
  ASSERT_EQ(clusters.size(), 1);
  EXPECT_EQ(clusters[0]["name"], "local");
  EXPECT_GT(clusters[0]["gflops"], 0);
  EXPECT_EQ(h5py("p = f['probes']; print(p['kind'][0].decode(), p['nb'][0], 0 < p['residual'][0] < "
                 "16, len(p['kernel'][0]) > 0)"),
            "quick 192 True True");
}

TEST_F(Probe, AlikeNodesGetOneSpeedWhichIsReusedAndNotRepriced) {
  up_with_probe(500);
  const auto speeds = [&] {
    return ok("braid nodes --json | grep -o '\"speed\":[^,]*' | uniq -c | xargs");
  };
  const std::string first = speeds();
  EXPECT_THAT(first, testing::MatchesRegex("3 speed:[0-9.]+"));
  ok("braid down; braid up; braid usage");
  EXPECT_EQ(h5py("print(len(f['probes/n']))"), "3");

  EXPECT_EQ(json("probe").size(), 3);
  EXPECT_EQ(speeds(), first);
  ok("braid usage");
  EXPECT_EQ(h5py("print(len(f['probes/n']))"), "6");
}

TEST_F(Probe, RanksOnOneHostTakeTurns) {
  up_with_probe(500);
  ok(fmt::format("flock /proc/cpuinfo sh -c 'touch held; {}' >/dev/null 2>&1 &", until_go));
  ASSERT_TRUE(appears("held"));
  ok("(braid probe; touch probed) >/dev/null 2>&1 &");
  EXPECT_TRUE(eventually([&] { return ok("grep -e '-> FLOCK' /proc/locks | wc -l") == "3"; }));
  const std::string id = submit("", "true");
  EXPECT_EQ(job(id)["state"], "PENDING");
  EXPECT_THAT(refusal("braid probe"), HasSubstr("already running"));
  ok("touch go; braid wait " + id);
  EXPECT_TRUE(appears("probed"));
}

TEST_F(Probe, AHostWithAJobIsLeftAlone) {
  up_with_probe(200);
  submit("-M b", until_go);
  const auto probed = json("probe -M a");
  ASSERT_EQ(probed.size(), 2);
  EXPECT_EQ(probed[0]["status"], "busy");
  EXPECT_EQ(probed[0]["gflops"], nullptr);
}

TEST_F(Probe, ANodeFarBelowItsSiblingsIsFlagged) {
  // With so little memory, the last node solves a problem too small to reach any speed.
  write_input("probe.dat", 800);
  up("[probe]\ninput = 'probe.dat'\n"
     "[[cluster]]\nname = 'a'\nhosts = ['localhost']\ncores = 1\n"
     "[[cluster]]\nname = 'b'\nhosts = ['localhost']\ncores = 1\nmemory = '2K'\n");
  const auto probed = json("probe");
  EXPECT_EQ(probed[0]["status"], "ok");
  EXPECT_EQ(probed[1]["status"], "slow");
  EXPECT_EQ(probed[1]["speed"], probed[0]["speed"]);
  EXPECT_EQ(json("nodes")[1]["slow"], true);
}

TEST_F(Probe, NodesThatFailTheResidualCheckRunNothing) {
  write_input("probe.dat", 200, 1e-9);
  write("braid.toml", three_nodes);
  EXPECT_THAT(refusal("braid up -c braid.toml"), HasSubstr("residual check failed"));
}

TEST_F(Probe, TheRealHplRunsAsAJobAndIsRecorded) {
  up_with_probe(200);
  write_input("HPL.dat", 600);
  const auto runs = json("probe --hpl HPL.dat -M a");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0]["n"], 600);
  EXPECT_EQ(runs[0]["status"], "ok");
  EXPECT_THAT(ok("braid logs 1"), HasSubstr("HPLinpack"));
  ok("braid usage");
  EXPECT_EQ(h5py("p = f['probes']; print(p['kind'][-1].decode(), p['cluster'][-1].decode(), "
                 "p['gflops'][-1])"),
            "hpl a " + runs[0]["gflops"].dump());
}

TEST_F(Probe, ASitesOwnXhplComesFirstAndItsFailureIsShown) {
  up_with_probe(200);
  write_input("HPL.dat", 600);
  write("bin/xhpl", "#!/bin/sh\necho 'this xhpl is broken'\n");
  const Ran ran = shell("chmod +x bin/xhpl; PATH=$PWD/bin:$PATH braid probe --hpl HPL.dat -M a");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("this xhpl is broken"));
}

TEST_F(Probe, AnInputThatIsTooLargeIsRefusedWithTheSizeThatFits) {
  up_with_probe(200);
  EXPECT_THAT(refusal("braid probe --hpl " SOURCE_DIR "/hpl-configs/full.dat"),
              HasSubstr("N = 14592 on a 1 x 2 grid would fit"));
  EXPECT_EQ(json("queue --all").size(), 0);
  ok("braid probe -M a --write-config sized.dat");
  EXPECT_EQ(read_hpl_input(path() / "sized.dat").sizes, std::vector{14592});
  EXPECT_THAT(refusal("braid probe -M b --write-config sized.dat"), HasSubstr("sized.dat exists"));
  EXPECT_THAT(refusal("braid probe --write-config"), HasSubstr("-M a"));
}

}  // namespace
}  // namespace braid
