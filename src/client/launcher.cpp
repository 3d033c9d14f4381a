#include "client/launcher.hpp"

#include <future>
#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/layout.hpp"
#include "common/site/mpi_environment.hpp"
#include "common/site/slurm_allocation.hpp"

namespace braid {
namespace {

/// By rank.
std::vector<std::string> hosts_of(const Site& site) {
  const std::string here = host_name();
  std::vector<std::string> hosts{here};
  for (const auto& cluster : site.clusters) {
    for (const auto& host : cluster.hosts) {
      hosts.push_back(is_localhost(host.name) || same_host(host.name, here) ? here : host.name);
    }
  }
  if (site.clusters.empty()) hosts.push_back(here);
  std::ranges::move(login_hosts(site, here), std::back_inserter(hosts));
  return hosts;
}

std::set<std::string> other_hosts(const std::vector<std::string>& by_rank) {
  std::set<std::string> others(by_rank.begin(), by_rank.end());
  others.erase(by_rank.front());
  return others;
}

/// For an mpirun that is to reach these hosts, beside this one.
Environment launcher_environment(const std::set<std::string>& others) {
  Environment environment = Environment::current();
  leave_mpi_world(environment);
  prepare_for_mpirun(environment, others.empty());
  if (!environment.get("SLURM_JOB_ID")) return environment;

  // Slurm's list would leave out a root on a login host, as under salloc. Without that list, Open
  // MPI does not tell srun which hosts it wants.
  environment.set("OMPI_MCA_ras", "^slurm");
  std::set<std::string> allocated;
  for (HostConfig& host : allocated_hosts(environment)) allocated.insert(std::move(host.name));
  if (!others.empty() && std::ranges::includes(allocated, others)) {
    environment.set("OMPI_MCA_plm_slurm_args",
                    fmt::format("--nodes={} --nodelist={}", others.size(), fmt::join(others, ",")));
  } else {
    environment.set_default("OMPI_MCA_plm", "^slurm");
  }
  return environment;
}

/// What the launcher itself said first, without Open MPI's banners.
std::string first_words(const std::string& output) {
  for (const std::string& line : split(output, '\n')) {
    if (!trim(line).empty() && !line.starts_with("---") && !line.ends_with(world_started))
      return std::string(trim(line));
  }
  return "it gave no reason";
}

}  // namespace

Command launcher_for(const Site& site, const std::optional<std::filesystem::path>& site_file,
                     const RunDirectory& directory) {
  const std::vector<std::string> hosts = hosts_of(site);
  const std::set<std::string> others = other_hosts(hosts);

  // The ranks sleep, so they may outnumber the cores. Bound, they would bind their jobs too.
  Command command{.arguments = {"mpirun", "-n", std::to_string(hosts.size()), "--oversubscribe",
                                "--bind-to", "none"},
                  .environment = launcher_environment(others),
                  .new_session = true};
  const auto add = [&](std::initializer_list<std::string> more) {
    command.arguments.insert(command.arguments.end(), more);
  };
  if (!others.empty()) {
    write_file(directory.host_file(), join(hosts, "\n") + "\n");
    add({"--hostfile", directory.host_file(), "--map-by", "seq"});
  }
  add({installed("bin/braidd"), "--dir", directory.path(), "--in-order"});
  if (site_file) add({"-c", std::filesystem::absolute(*site_file)});
  return command;
}

void check_hosts(const Site& site, const std::function<bool()>& is_needless) {
  constexpr std::size_t most_at_once = 16;
  static constexpr std::chrono::seconds patience{10};
  const std::vector<std::string> all = hosts_of(site);
  std::set<std::string> left = other_hosts(all);

  while (!left.empty() && !is_needless()) {
    std::map<std::string, std::future<Captured>> trials;
    while (!left.empty() && trials.size() < most_at_once) {
      const std::string host = left.extract(left.begin()).value();
      const Command trial{
          {"mpirun", "-n", "1", "--host", host, "test", "-x", installed("bin/braidd")},
          launcher_environment({host})};
      trials[host] = std::async(std::launch::async, capture, trial, patience);
    }
    for (auto& [host, trial] : trials) {
      const auto [status, output] = trial.get();
      if (status == 0 || is_needless()) continue;
      if (output.find("non-zero exit code") != std::string::npos) {
        fail("host {} has no {}; install Braid at the same path on every host", host,
             installed("bin/braidd").string());
      }
      fail(
          "hosts {} and {} cannot reach each other: {}; mpirun must be able to start a process on "
          "{}, and be called back, so mend that or leave it out",
          all.front(), host,
          status ? first_words(output)
                 : fmt::format("there was no answer in {} s", patience.count()),
          host);
    }
  }
}

Failure launch_failure(const std::string& log, const RunDirectory& directory, int status) {
  return Failure{fmt::format("mpirun {} ({}); {} has all that it said", describe_end(status),
                             first_words(log), directory.log().string())};
}

}  // namespace braid
