#include "analysis/totals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "common/base/failure.hpp"
#include "common/os/files.hpp"
#include "common/usage/rows.hpp"

namespace braid {

std::vector<UsageTotal> total_usage(const std::vector<std::filesystem::path>& files) {
  std::map<std::string, std::map<std::string, UsageTotal>> by_account;
  const auto add = [&](const JobRow& row) {
    UsageTotal& total = by_account[row.account][row.cluster];
    ++total.attempts;
    total.core_seconds += row.core_seconds;
    total.standard_core_seconds += row.standard_core_seconds;
    total.cpu_seconds += row.cpu_seconds;
  };
  for (const auto& file : files) {
    if (file != "-") open_file(file, O_RDONLY);  // for a plainer message than HDF5's
    try {
      read_table<JobRow>(
          file == "-"
              ? of_known_format(Hdf5File::open_image(read_all(STDIN_FILENO, 4 * gibibyte, "it")))
              : open_usage_file(file),
          add, {"account", "cluster", "core_seconds", "standard_core_seconds", "cpu_seconds"});
    } catch (const Failure& failure) {
      fail("cannot use {} ({}); give a whole usage.h5 from a run directory", file.string(),
           failure.what());
    }
  }
  std::vector<UsageTotal> totals;
  for (auto& [account, clusters] : by_account) {
    for (auto& [cluster, total] : clusters) {
      total.account = account;
      total.cluster = cluster;
      totals.push_back(total);
    }
  }
  return totals;
}

}  // namespace braid
