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

void prepare_for_mpirun(Environment& environment, bool one_machine) {
  if (::geteuid() == 0) {
    environment.set_default("OMPI_ALLOW_RUN_AS_ROOT", "1");
    environment.set_default("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
  environment.set_default("HWLOC_COMPONENTS", "-gl");  // or hwloc connects to X displays
  if (!one_machine) return;
  static const std::string wrappers = installed("libexec/braid/loopback").string() + ":";
  const std::string path = environment.get("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  if (!path.starts_with(wrappers)) environment.set("PATH", wrappers + path);
}

}  // namespace braid
