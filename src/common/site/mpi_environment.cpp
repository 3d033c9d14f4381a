#include "common/site/mpi_environment.hpp"

#include <unistd.h>

namespace braid {

void leave_mpi_world(Environment& environment) {
  // Outside a world, these variables are the user's own settings.
  if (!environment.get("PMIX_NAMESPACE")) return;
  for (const auto* prefix : {"OMPI_", "PMIX_", "PRTE_", "ORTE_", "OPAL_"}) {
    environment.erase_prefixed(prefix);
  }
}

void leave_slurm_job(Environment& environment) {
  if (!environment.get("SLURM_JOB_ID")) return;
  const auto configuration = environment.get("SLURM_CONF");
  for (const auto* prefix : {"SLURM_", "SLURMD_", "SRUN_"}) environment.erase_prefixed(prefix);
  if (configuration) environment.set("SLURM_CONF", *configuration);
}

void keep_on_loopback(Environment& environment) {
  const auto add = [&](std::string_view name, const std::string& item) {
    const std::string list = environment.get(name).value_or("");
    if (list.find(item) == std::string::npos)
      environment.set(name, list.empty() ? item : list + ":" + item);
  };
  // LD_PRELOAD cannot hold a path with a space, but the search path can.
  add("LD_LIBRARY_PATH", installed("libexec/braid/loopback"));
  add("LD_PRELOAD", "loopback-bind.so");
  add("ASAN_OPTIONS", "verify_asan_link_order=0");  // or it refuses to run beside that
  for (const std::string part : {"OMPI_MCA_btl_tcp_if_", "OMPI_MCA_oob_tcp_if_"}) {
    if (!environment.get(part + "exclude")) environment.set(part + "include", "lo");
  }
}

void prepare_for_mpirun(Environment& environment, bool one_machine) {
  if (::geteuid() == 0) {
    environment.set_default("OMPI_ALLOW_RUN_AS_ROOT", "1");
    environment.set_default("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
  environment.set_default("HWLOC_COMPONENTS", "-gl");  // or hwloc connects to X displays
  if (!one_machine) return;
  static const std::string wrappers = installed("libexec/braid/loopback").string() + ":";
  const std::string path = environment.search_path();
  if (!path.starts_with(wrappers)) environment.set("PATH", wrappers + path);
}

}  // namespace braid
