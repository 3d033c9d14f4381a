// What this host has, as far as this process may use it.
#pragma once

#include "common/site/layout.hpp"

namespace braid {

/// Undoes the binding that mpirun gives its ranks by default, which jobs would inherit.
void escape_launcher_binding();

Hardware detect_hardware();

struct CgroupLimits {
  std::optional<std::int64_t> cores;
  std::optional<Bytes> memory;
};

/// The tightest limits of the cgroups, v1 or v2, that `membership` (a /proc/PID/cgroup) names
/// under `mount`, and of those that enclose them.
CgroupLimits cgroup_limits(std::string_view membership, const std::filesystem::path& mount);

}  // namespace braid
