// Which rank is which node of which cluster, and what each node has.
#pragma once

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

/// What a rank tells the root as the world forms.
struct RankReport {
  std::string host;
  int pid = 0;
  int doorbell_port = 0;
  Hardware hardware;
};

struct NodeLayout {
  std::string name;
  int rank = 0;
  Resources capacity;
  std::vector<Core> cores;  ///< The real cores that it runs on.
  bool bound = false;       ///< Whether they are its own, one for each core of its capacity.
  std::vector<std::string> features;  ///< Its processor's flags and its cluster's features, sorted.
  std::string host;
  bool diskless = false;
  std::vector<int> domains;       ///< Each core's NUMA domain, if they are its own.
  std::vector<std::string> gpus;  ///< One name for each GPU of its capacity.
};

struct ClusterLayout {
  std::string name;
  std::vector<std::string> aliases;
  std::optional<double> declared_speed;
  std::vector<NodeLayout> nodes;  ///< The first one's rank leads the cluster.
  Hooks hooks;
};

using Layout = std::vector<ClusterLayout>;

/// How ranks are matched to the site file's hosts.
enum class Matching : std::uint8_t {
  ByHostName,
  InOrder,  ///< The launcher put rank i on the i-th host, whatever that host calls itself.
};

/// The hosts that need a rank only so that people can submit from them, each once.
std::vector<std::string> login_hosts(const Site& site, std::string_view root_host);

/// Lays the site out over `ranks`, of which the first is the root. Those that are left over are the
/// login hosts'. Fails if they do not match it.
Layout lay_out(const Site& site, const std::vector<RankReport>& ranks, Matching matching);

}  // namespace braid
