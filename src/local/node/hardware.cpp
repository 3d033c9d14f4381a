#include "local/node/hardware.hpp"

#include <hwloc.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <memory>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "local/node/gpus.hpp"
#include "local/node/processor.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

using Topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;

Topology load_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) fail_errno("hwloc cannot start");
  Topology topology(raw, hwloc_topology_destroy);
  if (hwloc_topology_load(raw) != 0) fail_errno("hwloc cannot read this machine");
  return topology;
}

std::vector<Core> allowed_cores(hwloc_topology_t topology) {
  const std::vector<int> allowed = processors_of(0);
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  std::vector<Core> cores;
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr;) {
    Core processors = allowed;
    std::erase_if(processors,
                  [&](int processor) { return hwloc_bitmap_isset(core->cpuset, processor) == 0; });
    if (!processors.empty()) cores.push_back(std::move(processors));
  }
  return cores;
}

std::vector<int> domains_of(hwloc_topology_t topology, const std::vector<Core>& cores) {
  std::vector<int> domains;
  domains.reserve(cores.size());
  for (const Core& core : cores) {
    domains.push_back(
        hwloc_bitmap_first(hwloc_get_pu_obj_by_os_index(topology, core.front())->nodeset));
  }
  return domains;
}

bool is_in_memory(const fs::path& folder) {
  struct statfs status{};
  return ::statfs(folder.c_str(), &status) == 0 &&
         (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

std::string model_of(hwloc_topology_t topology) {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  std::vector<std::string> parts;
  // Virtual machines give one name to several generations, which the numbers tell apart.
  for (const char* key : {"CPUModel", "CPUFamilyNumber", "CPUModelNumber", "CPUPart"}) {
    const char* value = hwloc_obj_get_info_by_name(
        package != nullptr ? package : hwloc_get_root_obj(topology), key);
    if (value != nullptr) parts.emplace_back(trim(value));
  }
  return join(parts, " / ");
}

/// The number at `position` in a file of words. "max" and -1 mean no limit.
std::optional<std::int64_t> limit_in(const fs::path& file, std::size_t position = 0) {
  const auto fields = words(read_kernel_file(file));
  const auto value =
      position < fields.size() ? to_number<std::int64_t>(fields[position]) : std::nullopt;
  return value > 0 ? value : std::nullopt;
}

void tighten(std::optional<std::int64_t>& limit, std::optional<std::int64_t> other) {
  if (other && (!limit || other < limit)) limit = other;
}

void tighten_to(CgroupLimits& limits, const fs::path& group) {
  const auto cores = [&](std::optional<std::int64_t> quota, std::optional<std::int64_t> period) {
    if (quota && period) tighten(limits.cores, std::max<std::int64_t>(1, *quota / *period));
  };
  cores(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1));
  cores(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"));
  tighten(limits.memory, limit_in(group / "memory.max"));
  tighten(limits.memory, limit_in(group / "memory.limit_in_bytes"));
}

}  // namespace

void escape_launcher_binding() {
  // The parent is mpirun or its daemon, which has the mask that the site was started under.
  if (variable("OMPI_COMM_WORLD_RANK")) run_on(processors_of(::getppid()));
}

CgroupLimits cgroup_limits(std::string_view membership, const fs::path& mount) {
  CgroupLimits limits;
  for (const auto& line : split(membership, '\n')) {
    const auto fields = split(line, ':');  // id:controllers:path
    if (fields.size() < 3) continue;
    const fs::path below = line.substr(fields[0].size() + fields[1].size() + 2);
    fs::path group = mount / fields[1];
    tighten_to(limits, group);
    for (const auto& part : below.relative_path()) tighten_to(limits, group /= part);
  }
  return limits;
}

Hardware detect_hardware() {
  const Topology topology = load_topology();
  const CgroupLimits limits =
      cgroup_limits(read_kernel_file("/proc/self/cgroup"), "/sys/fs/cgroup");
  Hardware hardware{.model = model_of(topology.get()),
                    .flags = processor_flags(),
                    .cores = allowed_cores(topology.get())};
  const std::int64_t cores = std::ssize(hardware.cores);
  hardware.core_quota = std::min(cores, limits.cores.value_or(cores));
  const auto memory = static_cast<Bytes>(hwloc_get_root_obj(topology.get())->total_memory);
  hardware.memory = std::min(memory, limits.memory.value_or(memory));
  std::error_code missing;
  const auto space = fs::space(scratch_root(), missing);
  hardware.scratch = missing ? 0 : static_cast<Bytes>(space.available);
  hardware.diskless = is_in_memory(scratch_root());
  // ramfs has no size of its own.
  if (hardware.diskless && (hardware.scratch == 0 || hardware.scratch > hardware.memory))
    hardware.scratch = hardware.memory;
  hardware.domains = domains_of(topology.get(), hardware.cores);
  hardware.gpus = detect_gpus();
  return hardware;
}

}  // namespace braid
