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

/// A cluster's own set-up. The commands are for /bin/sh, and empty for none.
struct Hooks {
  std::vector<std::string> variables;  ///< NAME=value, for each job's environment.
  std::string environment_command;
  std::string prolog;
  std::string epilog;

  bool operator==(const Hooks&) const = default;
};

struct ClusterConfig {
  std::string name;
  std::vector<HostConfig> hosts;  ///< One entry for each node.
  DeclaredAmounts per_node;
  std::optional<double> speed;
  std::vector<std::string> aliases;
  std::vector<std::string> features;
  Hooks hooks;
  std::vector<HostConfig> login;  ///< Hosts that submit, and run nothing.

  bool operator==(const ClusterConfig&) const = default;
};

/// Which jobs a cluster takes.
struct ClusterRules {
  std::vector<std::string> accounts;  ///< With those nested in them. Empty admits all.
  std::optional<Duration> max_time;
};

struct AccountConfig {
  std::string name;  ///< A slash nests it.
  double weight = 1;
  DeclaredAmounts min;
  DeclaredAmounts max;
  std::vector<std::string> users;
  std::optional<std::string> min_cluster;  ///< The one cluster on which `min` is owed.
  std::optional<int> max_jobs_per_user;
  bool preemptible = false;
};

struct PreemptionPolicy {
  Duration after = std::chrono::minutes{5};  ///< How long an account must have been short.
  double share = 0.5;                        ///< Below this part of its share, it is short.
  Duration grace = std::chrono::seconds{30};
};

struct FailurePolicy {
  Duration timeout = std::chrono::seconds{20};  ///< How long a host may be silent.
  Duration lease = std::chrono::minutes{10};    ///< How long jobs run on without the root.

  bool operator==(const FailurePolicy&) const = default;

  /// By then, every job that a root has not heard of since its start is frozen.
  [[nodiscard]] Duration safe_after() const { return lease + timeout; }
};

/// All that `braid reload` can change.
struct Policy {
  Duration window = std::chrono::days{7};
  std::vector<AccountConfig> accounts;
  std::optional<int> max_jobs_per_user;
  PreemptionPolicy preemption;
  std::map<std::string, ClusterRules> rules;  ///< By cluster.
  FailurePolicy failure;
};

/// A site that serves every user of its hosts.
struct Sharing {
  std::string operators;  ///< A Unix group; empty for none.
};

struct Prices {
  std::string currency;
  double standard_core_hour = 0;
  double memory_gib_hour = 0;
  double scratch_gib_hour = 0;
  double gpu_hour = 0;
};

struct Site {
  std::filesystem::path file;           ///< Absolute; empty if there is none.
  std::vector<ClusterConfig> clusters;  ///< With none, the ranks' hosts form clusters.
  bool clusters_are_allocated = false;  ///< Whether a Slurm job gave them, and not the file.
  Policy policy;
  std::string mail_command;
  Duration checkpoint_interval = std::chrono::minutes{1};
  std::filesystem::path probe_input;  ///< Empty for the shipped quick.dat.
  std::optional<Time> end;  ///< When it is to stop, since the Slurm job that it is in will end.
  std::optional<Sharing> sharing;
  std::optional<Prices> prices;
  Duration keep_environment = std::chrono::days{7};  ///< After its job has ended.
};

/// Reads and checks a site file. A failure names the file and the line.
Site read_site_file(const std::filesystem::path& file);

}  // namespace braid
