// A site as its file describes it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/job/resources.hpp"
#include "common/site/hosts.hpp"

namespace braid {

/// Amounts that the site file gives, by the name of the resource.
using DeclaredAmounts = std::map<std::string, std::int64_t, std::less<>>;

/// `defaults`, with the declared amounts in place of theirs.
inline Resources with_declared(Resources defaults, const DeclaredAmounts& declared) {
  for (const auto& kind : resource_kinds) {
    if (const auto found = declared.find(kind.name); found != declared.end()) {
      defaults.*kind.amount = found->second;
    }
  }
  return defaults;
}

struct ClusterConfig {
  std::string name;
  std::vector<HostConfig> hosts;  ///< One entry for each node.
  DeclaredAmounts per_node;
  std::optional<double> speed;
  std::vector<std::string> aliases;
};

struct AccountConfig {
  std::string name;  ///< A slash nests it.
  double weight = 1;
  DeclaredAmounts min;
  DeclaredAmounts max;
  std::vector<std::string> users;
};

struct SharePolicy {
  Duration window = std::chrono::days{7};
  std::vector<AccountConfig> accounts;
};

struct Site {
  std::vector<ClusterConfig> clusters;  ///< With none, the ranks' hosts form clusters.
  SharePolicy shares;
  Duration checkpoint_interval = std::chrono::minutes{1};
  std::filesystem::path probe_input;  ///< Empty for the shipped quick.dat.
};

/// Reads and checks a site file. A failure names the file and the line.
Site read_site_file(const std::filesystem::path& file);

}  // namespace braid
