#include "common/site/layout.hpp"
#include "common/site/slurm_allocation.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class SiteFile : public testing::Test, public ScratchFolder {
 protected:
  Site parse(std::string_view text) { return read_site_file(write("braid.toml", text)); }
  std::string error_in(std::string_view text) {
    return failure_of([&] { parse(text); });
  }
};

TEST_F(SiteFile, ReadsClustersAndAccounts) {
  write("old.hosts",
        "# the old rack\r\nold1 slots=4\r\n\r\nold2\tslots = 2 max_slots=8\r\nold3\r\n");
  const Site site = parse(
      "\xEF\xBB\xBF[[cluster]]\r\nname = 'new'\r\nhosts = ['node[08-10]']\r\nmemory = "
      "'16G'\r\nspeed = 2\r\n"
      "[[cluster]]\r\nname = 'old'\r\nhostfile = 'old.hosts'\r\n"
      "[fairshare]\r\nwindow = '1d'\r\n"
      "[[account]]\r\nname = 'physique/théorie'\r\nweight = 2.5\r\nmax = { gpus = 4 }\r\n");
  EXPECT_EQ(site.clusters[0].hosts.back().name, "node10");
  EXPECT_EQ(site.clusters[0].per_node, (DeclaredAmounts{{"memory", 16 * gibibyte}}));
  EXPECT_EQ(site.clusters[0].speed, 2);
  EXPECT_THAT(site.clusters[1].hosts,
              ElementsAre(HostConfig{"old1", 4}, HostConfig{"old2", 2}, HostConfig{"old3", 0}));
  EXPECT_EQ(site.policy.window, 24h);
  EXPECT_EQ(site.policy.accounts[0].name, "physique/théorie");
  EXPECT_EQ(site.policy.accounts[0].max.at("gpus"), 4);
}

TEST_F(SiteFile, NamesTheFileTheLineAndTheMend) {
  const std::string start = "[[cluster]]\nname = 'a'\nhosts = ['h']\n";
  const std::map<std::string, std::string> cases{
      {"memroy = '1G'", "braid.toml:4: unknown key 'memroy'; the nearest known key is 'memory'"},
      {"memory = 16", "braid.toml:4: memory: give a unit"},
      {"memory = '16'", "braid.toml:4: memory: give a unit"},
      {"memory = 16G", "braid.toml:4: not valid TOML"},
      {"cores = '4'", "braid.toml:4: cores: expected a whole number"},
      {"cores = 2.5", "braid.toml:4: cores: expected a whole number"},
      {"cores = 0", "braid.toml:1: nodes need cores and memory above 0"},
      {"speed = nan", "braid.toml:4: speed: expected a number"},
      {"hostfile = 'x'", "braid.toml:4: hostfile: give either hosts or hostfile"},
      {"[[cluster]]\nname = 'b'", "braid.toml:4: cluster 'b' has no hosts"},
      {"[[cluster]]\nname = 'a'\nhosts = 'g'",
       "braid.toml:4: there is already a cluster named 'a'"},
      {"[[cluster]]\nname = 'b'\nhosts = ['-oProxyCommand=x']",
       "braid.toml:6: hosts: '-oProxyCommand=x' is not a host name"},
      {"[[cluster]]\nname = 'b'\nhosts = ['n[1-999][1-999]']", "over 100000 hosts"},
      {"[account]\nname = 'p'", "braid.toml:4: write [[account]]"},
      {"[[account]]\nname = 'p/'", "braid.toml:4: this account needs a name"},
      {"[[account]]\nname = 'p'\nmin = {cores = 4}\nmax = {cores = 2}", "is above its max"},
      {"[fairshare]\nwindow = 7", "braid.toml:5: window: give a unit"}};
  for (const auto& [more, message] : cases) EXPECT_THAT(error_in(start + more), HasSubstr(message));
}

TEST(Hosts, ExpandsRanges) {
  EXPECT_THAT(expand_hosts("r[1-2]n[09,11], login"),
              ElementsAre("r1n09", "r1n11", "r2n09", "r2n11", "login"));
  EXPECT_THAT(failure_of([] { expand_hosts("n[1-2"); }), HasSubstr("never closed"));
  EXPECT_THAT(failure_of([] { parse_host_file("a\nb c\n"); }),
              HasSubstr("line 2: cannot read 'c'"));
  EXPECT_THAT(parse_host_file("a\na\na\n"), ElementsAre(HostConfig{"a", 3}));
}

RankReport rank_on(const std::string& host, const std::string& model = "m") {
  return {.host = host,
          .hardware = {.model = model,
                       .cores = {{0, 4}, {1, 5}, {2, 6}, {3, 7}},
                       .core_quota = 4,
                       .memory = 8 * gibibyte}};
}

TEST(Layout, GroupsHostsByProcessorModelWhenThereIsNoFile) {
  const Layout layout =
      lay_out({}, {rank_on("head"), rank_on("a"), rank_on("b", "other"), rank_on("c")},
              Matching::ByHostName);
  ASSERT_EQ(layout.size(), 2);
  EXPECT_EQ(layout[0].nodes[1].name, "c");
  EXPECT_EQ(layout[0].nodes[1].rank, 3);
  EXPECT_EQ(layout[1].nodes[0].capacity.cores, 4);
}

TEST(Layout, NodesOnOneHostShareItWithoutOverlap) {
  const Layout layout =
      lay_out({}, {rank_on("h"), rank_on("h"), rank_on("h")}, Matching::ByHostName);
  const auto& nodes = layout.at(0).nodes;
  EXPECT_EQ(nodes[1].name, "local-2");
  EXPECT_EQ(nodes[1].capacity, (Resources{2, 4 * gibibyte}));
  EXPECT_EQ(nodes[0].cores, (std::vector<Core>{{0, 4}, {1, 5}}));
  EXPECT_EQ(nodes[1].cores, (std::vector<Core>{{2, 6}, {3, 7}}));
  EXPECT_TRUE(nodes[1].bound);
}

TEST(Layout, AHostGivenMoreCoresThanItHasRunsUnbound) {
  const Site site{
      .clusters = {{.name = "c", .hosts = {{"localhost"}}, .per_node = {{"cores", 16}}}}};
  const NodeLayout node =
      lay_out(site, {rank_on("h"), rank_on("h")}, Matching::ByHostName).at(0).nodes.at(0);
  EXPECT_EQ(node.capacity.cores, 16);
  EXPECT_EQ(node.cores.size(), 4);
  EXPECT_FALSE(node.bound);
}

TEST(Layout, MatchesRanksToHostsByName) {
  const Site site{.clusters = {{.name = "c", .hosts = {{"n1"}, {"n2"}}}}};
  EXPECT_EQ(
      lay_out(site, {rank_on("h"), rank_on("N2.example"), rank_on("n1")}, Matching::ByHostName)[0]
          .nodes[0]
          .rank,
      2);
  const std::vector elsewhere{rank_on("h"), rank_on("n1"), rank_on("n20")};
  EXPECT_THAT(failure_of([&] { lay_out(site, elsewhere, Matching::ByHostName); }),
              HasSubstr("host 'n2'"));
  EXPECT_EQ(lay_out(site, elsewhere, Matching::InOrder)[0].nodes[1].name, "n2");
}

TEST(SitePolicy, ReadsThePolicyAndRefusesNamesThatItLacks) {
  ScratchFolder folder;
  const std::string cluster = "[[cluster]]\nname = 'new'\nhosts = ['a']\n";
  const auto policy = [&](const std::string& more) {
    return read_site_file(folder.write("s.toml", cluster + more)).policy;
  };
  const Policy read = policy(
      "accounts = 'p'\nmax_time = '2h'\n[preemption]\nshare = 1\n[[account]]\nname = 'p/x'\n"
      "min = { cores = 2, cluster = 'new' }\npreemptible = true\nmax_jobs_per_user = 3\n");
  EXPECT_THAT(read.rules.at("new"),
              testing::FieldsAre(testing::ElementsAre("p"), std::chrono::hours{2}));
  EXPECT_EQ(read.preemption.share, 1);
  EXPECT_EQ(read.accounts.at(0).min_cluster, "new");
  EXPECT_EQ(read.accounts.at(0).max_jobs_per_user, 3);
  EXPECT_TRUE(read.accounts.at(0).preemptible);
  for (const auto& [more, message] : std::map<std::string, std::string>{
           {"accounts = ['p']", "s.toml:4: accounts: there is no account 'p'"},
           {"[[account]]\nname = 'p'\nmin = { cluster = 'nwe' }", "the nearest is 'new'"},
           {"[preemption]\nshare = 50", "from 0 to 1"},
           {"[fairshare]\nmax_jobs_per_user = 0", "at least 1"}}) {
    EXPECT_THAT(failure_of([&] { policy(more); }), testing::HasSubstr(message));
  }
}

TEST(LoginHosts, NeedARankOnlyIfTheyHaveNone) {
  const Site site{.clusters = {{.hosts = {{"n1"}}, .login = {{"head.example"}, {"n2"}, {"gate"}}},
                               {.hosts = {{"n2"}}, .login = {{"GATE"}, {"localhost"}}}}};
  EXPECT_EQ(login_hosts(site, "head"), std::vector<std::string>{"gate"});
}

TEST(SlurmAllocation, GivesEachHostItsOwnCoresAndMemory) {
  Environment environment;
  for (const char* entry :
       {"SLURM_JOB_NODELIST=a[08-09],b", "SLURM_JOB_CPUS_PER_NODE=4(x2),1", "SLURM_MEM_PER_CPU=10"})
    environment.set(entry);
  EXPECT_TRUE(allocated_hosts(environment).empty());
  environment.set("SLURM_JOB_ID=7");
  EXPECT_EQ(allocated_hosts(environment), (std::vector<HostConfig>{{"a08", 0, 4, 40 * mebibyte},
                                                                   {"a09", 0, 4, 40 * mebibyte},
                                                                   {"b", 0, 1, 10 * mebibyte}}));
}

}  // namespace
}  // namespace braid
