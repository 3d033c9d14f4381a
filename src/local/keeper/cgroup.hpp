// Containment by cgroup v2, inside a subtree that has been delegated to Braid.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "common/protocol/cluster.hpp"

namespace braid {

/// The cgroup that this process was started in, made ready for jobs' cgroups. Empty unless it is
/// delegated, with the memory controller: systemd has marked it so, or its owner is this user and
/// its parent's is not.
std::filesystem::path claim_delegated_cgroup();

/// One attempt's processes.
class Cgroup {
 public:
  static std::filesystem::path of_shepherd(const std::filesystem::path& subtree, pid_t shepherd);

  Cgroup(const std::filesystem::path& subtree, std::optional<Bytes> memory,
         const std::vector<int>& processors);
  ~Cgroup();
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;

  /// What `start` starts is in the cgroup from its first instruction.
  [[nodiscard]] pid_t start_inside(const std::function<pid_t()>& start) const;

  void kill() const;

  struct Use {
    double cpu_seconds = 0;
    Bytes anonymous = 0;
    Bytes shared = 0;  ///< With its files in memory.
    Bytes peak = 0;    ///< With the cache of its files on disk.
    bool was_oom_killed = false;
  };
  [[nodiscard]] Use use() const;

 private:
  std::filesystem::path path_;
};

}  // namespace braid
