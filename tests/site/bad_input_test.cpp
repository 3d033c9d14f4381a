#include "support/live_site.hpp"

namespace braid {
namespace {

using testing::HasSubstr;
using BadInput = LiveSite;

TEST_F(BadInput, WithNoSchedulerEveryCommandSaysHowToStartOne) {
  for (const std::string command : {"submit -- true", "queue", "show 1", "logs 1", "wait --all",
                                    "cancel 1", "clusters", "nodes", "shares", "probe", "down"}) {
    EXPECT_THAT(refusal("braid " + command),
                HasSubstr("no scheduler is running in " + (path() / "run").string() +
                          "; start one with braid up"));
  }
  EXPECT_THAT(refusal("braid usage"), HasSubstr("there is no usage.h5"));
  EXPECT_FALSE(has("run"));
}

TEST_F(BadInput, ABadSiteFileStartsNothing) {
  write("site.toml", "[[cluster]]\nname = 'a'\nhost = ['localhost']\n");
  EXPECT_EQ(refusal("braid up -c site.toml"),
            "braid: site.toml:3: unknown key 'host'; the nearest known key is 'hosts'\n");
  EXPECT_THAT(refusal("braid up -c none.toml"), HasSubstr("cannot read none.toml"));
  write("probe.toml", "[probe]\ninput = 'site.toml'\n");
  EXPECT_THAT(refusal("braid up -c probe.toml"),
              HasSubstr("site.toml: line 4: expected the output device"));
  EXPECT_FALSE(has("run/state.db"));
}

TEST_F(BadInput, ADamagedStoreIsNamedAndLeftAlone) {
  write("run/state.db", "not a database at all");
  EXPECT_THAT(refusal("braid up"), HasSubstr("state.db: file is not a database"));
  EXPECT_EQ(read("run/state.db"), "not a database at all");
}

TEST_F(BadInput, ASecondUpLeavesTheFirstAlone) {
  up(one_core);
  const std::string id = submit("", until_go);
  EXPECT_THAT(refusal("braid up"), HasSubstr("already running"));
  const Ran bare = shell(mpirun + " -n 2 braidd");
  EXPECT_NE(bare.status, 0);
  EXPECT_THAT(bare.err, testing::StartsWith("braidd: a scheduler is already running"));
  ok("touch go; braid wait " + id);
}

TEST_F(BadInput, TheWrongRankCountIsSaidOnceWithTheRightOne) {
  write("braid.toml", two_clusters);
  EXPECT_EQ(refusal(mpirun + " -q -n 3 braidd -c braid.toml"),
            "braidd: the site has 3 nodes, so it needs 4 ranks with the root, not 3; use mpirun -n "
            "4 or braid up\n");
  EXPECT_THAT(refusal(mpirun + " -q -n 1 braidd"), HasSubstr("mpirun -n 2"));
  EXPECT_THAT(refusal(mpirun + " -q -n 3 braidd --dri x"), HasSubstr("the nearest is --dir"));
}

TEST_F(BadInput, ARefusedRequestChangesNothing) {
  up(std::string(two_clusters) + "[[account]]\nname = 'physics'\n");
  submit("", until_go);
  const std::map<std::string, std::string> cases{
      {"submit -n 5 -- true",
       "it needs 5 cores in one cluster, and the most is 4 cores; ask for less"},
      {"submit --mem 9G -- true", "the most is 8G of memory"},
      {"submit --tmp 1T -- true", "the most is 10G of scratch"},
      {"submit -M fast --gpus 1 -- true", "no node of fast can ever fit this job"},
      {"submit -M fats -- true", "the nearest is 'fast'"},
      {"submit -A phsyics -- true", "the nearest is 'physics'"},
      {"submit -t soon -- true", "--time: 'soon' is not a time"},
      {"submit --mme 1G -- true", "the nearest is --mem"},
      {"submit none.sh", "there is no script none.sh"},
      {"submit /bin/true", "braid submit -- PROGRAM"},
      {"submit /dev/zero", "over the limit of 4M"},
      {"submit </dev/null", "the script is empty"},
      {"submit --wrap echo hello", "quote the shell command"},
      {"cancel 1 7", "there is no job 7"},
      {"cancel 1_2", "job 1 is not an array"},
      {"show one", "'one' is not a job id"},
      {"wait", "give either job ids or --all"},
      {"qeueu", "the nearest is 'queue'"}};
  for (const auto& [command, message] : cases)
    EXPECT_THAT(refusal("braid " + command), HasSubstr(message));
  const auto jobs = json("queue --all");
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0]["state"], "RUNNING");
}

TEST_F(BadInput, EveryCommandHasHelpWithAnExample) {
  EXPECT_EQ(ok("for c in $(braid --help | awk '/^  / {print $1}'); do braid $c --help | tail -1 | "
               "grep -q \"braid $c\" && echo $c; done | wc -l"),
            ok("braid --help | grep -c '^  '"));
}

}  // namespace
}  // namespace braid
