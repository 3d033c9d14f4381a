#include "client/launcher.hpp"

#include "common/base/text.hpp"
#include "common/site/mpi_environment.hpp"

namespace braid {

Command launcher_for(const Site& site, const std::optional<std::filesystem::path>& site_file,
                     const RunDirectory& directory) {
  const std::string here = host_name();
  std::vector<std::string> hosts{here};
  for (const auto& cluster : site.clusters) {
    for (const auto& host : cluster.hosts) {
      hosts.push_back(is_localhost(host.name) || same_host(host.name, here) ? here : host.name);
    }
  }
  if (site.clusters.empty()) hosts.push_back(here);
  const bool one_machine = std::ranges::count(hosts, here) == std::ssize(hosts);

  // The ranks sleep, so they may outnumber the cores. Bound, they would bind their jobs too.
  Command command{.arguments = {"mpirun", "-n", std::to_string(hosts.size()), "--oversubscribe",
                                "--bind-to", "none"},
                  .environment = Environment::current(),
                  .new_session = true};
  const auto add = [&](std::initializer_list<std::string> more) {
    command.arguments.insert(command.arguments.end(), more);
  };
  if (!one_machine) {
    write_file(directory.host_file(), join(hosts, "\n") + "\n");
    add({"--hostfile", directory.host_file(), "--map-by", "seq"});
  }
  add({installed("bin/braidd"), "--dir", directory.path(), "--in-order"});
  if (site_file) add({"-c", std::filesystem::absolute(*site_file)});
  leave_mpi_world(command.environment);
  prepare_for_mpirun(command.environment, one_machine);
  return command;
}

}  // namespace braid
