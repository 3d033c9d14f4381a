// Which rank is which node of which cluster, and what each node has.
#pragma once

#include <set>

#include "common/site/site.hpp"

namespace braid {

/// The processors (hardware threads) of one core.
using Core = std::vector<int>;

struct Hardware {
  std::string model;
  std::vector<std::string> flags;
  std::vector<Core> cores;      ///< Those that the affinity mask allows.
  std::int64_t core_quota = 0;  ///< How many of them a cgroup lets it keep busy.
  Bytes memory = 0;
  Bytes scratch = 0;
  bool diskless = false;          ///< Whether the scratch space is in memory.
  std::vector<int> domains;       ///< Each core's NUMA domain.
  std::vector<std::string> gpus;  ///< As CUDA_VISIBLE_DEVICES names them.
};

BOOST_DESCRIBE_STRUCT(Hardware, (),
                      (model, flags, cores, core_quota, memory, scratch, diskless, domains, gpus))

/// What a rank tells the root as the world forms.
struct RankReport {
  std::string host;
  int pid = 0;
  int doorbell_port = 0;
  Hardware hardware;
  std::optional<std::string> absence;  ///< Set in a stand-in for a rank that is not in the world.
  std::string entry;                   ///< A stand-in's host, as the site file names it.
};

/// The hosts that are left out, as the site file names them, each with the reason.
using Absences = std::map<std::string, std::string>;

struct NodeLayout {
  std::string name;
  int rank = 0;
  Resources capacity;
  std::vector<Core> cores;  ///< The real cores that it runs on.
  bool bound = false;       ///< Whether they are its own, one for each core of its capacity.
  std::vector<std::string> features;  ///< Its processor's flags and its cluster's features, sorted.
  std::string host;
  bool diskless = false;
  std::vector<int> domains;            ///< Each core's NUMA domain, if they are its own.
  std::vector<std::string> gpus;       ///< One name for each GPU of its capacity.
  std::string entry;                   ///< Its host, as the site file names it.
  std::optional<std::string> absence;  ///< Why it is not in this world.
  bool has_moved = false;              ///< To another host, since its attempts began.

  /// Whether an attempt that it does not report may still be running.
  [[nodiscard]] bool is_out_of_touch() const { return absence || has_moved; }
};

std::set<std::string> names_out_of_touch(const std::vector<NodeLayout>& nodes);

struct ClusterLayout {
  std::string name;
  std::vector<std::string> aliases;
  std::optional<double> declared_speed;
  std::vector<NodeLayout> nodes;
  Hooks hooks;

  /// The nodes that are in this world. The first one's rank leads the cluster.
  [[nodiscard]] std::vector<std::size_t> present() const;
};

using Layout = std::vector<ClusterLayout>;

/// How ranks are matched to the site file's hosts.
enum class Matching : std::uint8_t {
  ByHostName,
  InOrder,  ///< The launcher put rank i on the i-th host, whatever that host calls itself.
};

/// The hosts that need a rank only so that people can submit from them, each once.
std::vector<std::string> login_hosts(const Site& site, std::string_view root_host);

/// Where the launcher puts each rank: the root on `here`, then the nodes in order, then the login
/// hosts. If `here` is absent, that leaves out its nodes alone.
std::vector<std::string> hosts_by_rank(const Site& site, const std::string& here,
                                       const Absences& absent);

bool has_a_node(const Site& site, const Absences& absent);

/// Adds a stand-in for each rank that was left out, with its host's hardware as it was last
/// `known`.
void add_absent_ranks(std::vector<RankReport>& ranks, const Site& site, const Absences& absent,
                      const std::map<std::string, RankReport>& known);

/// Lays the site out over `ranks`, of which the first is the root. Those that are left over are the
/// login hosts'. Fails if they do not match it.
Layout lay_out(const Site& site, const std::vector<RankReport>& ranks, Matching matching);

}  // namespace braid
