// Usage, totalled by account and cluster.
#pragma once

#include <boost/describe/class.hpp>
#include <filesystem>
#include <vector>

namespace braid {

struct UsageTotal {
  std::string account;
  std::string cluster;
  std::int64_t attempts = 0;
  double core_seconds = 0;
  double standard_core_seconds = 0;
  double cpu_seconds = 0;
};
BOOST_DESCRIBE_STRUCT(UsageTotal, (),
                      (account, cluster, attempts, core_seconds, standard_core_seconds,
                       cpu_seconds))

/// Sums /jobs of all the files, of which "-" is standard input. A failure names the file.
std::vector<UsageTotal> total_usage(const std::vector<std::filesystem::path>& files);

}  // namespace braid
