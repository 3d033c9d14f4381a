#include "client/supervisor/launcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <future>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/layout.hpp"
#include "common/site/mpi_environment.hpp"
#include "common/site/slurm_allocation.hpp"
#include "common/trust/digest.hpp"

namespace braid {
namespace {

/// For an mpirun that is to reach these hosts, beside this one.
Environment launcher_environment(const std::set<std::string>& others) {
  Environment environment = Environment::current();
  leave_mpi_world(environment);
  prepare_for_mpirun(environment, others.empty());
  // Ranks have nothing to save, so the next world need not wait for them.
  environment.set_default("OMPI_MCA_odls_base_sigkill_timeout", "0");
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
    if (!trim(line).empty() && !line.starts_with("---")) return std::string(trim(line));
  }
  return "it gave no reason";
}

}  // namespace

std::set<std::string> other_hosts(const std::vector<std::string>& by_rank) {
  std::set<std::string> others(by_rank.begin(), by_rank.end());
  others.erase(by_rank.front());
  return others;
}

Command launcher_for(const std::vector<std::string>& by_rank, const RunDirectory& directory,
                     const std::string& supervisor_socket) {
  const std::set<std::string> others = other_hosts(by_rank);

  // The ranks sleep, so they may outnumber the cores. Bound, they would bind their jobs too.
  Command command{.arguments = {"mpirun", "-n", std::to_string(by_rank.size()), "--oversubscribe",
                                "--bind-to", "none"},
                  .environment = launcher_environment(others),
                  .new_session = true};
  const auto add = [&](std::initializer_list<std::string> more) {
    command.arguments.insert(command.arguments.end(), more);
  };
  if (!others.empty()) {
    write_file(directory.host_file(), join(by_rank, "\n") + "\n");
    add({"--hostfile", directory.host_file(), "--map-by", "seq", "-x", world_key_variable});
    command.environment.set(world_key_variable, new_key());
  }
  add({installed("bin/braidd"), "--dir", directory.path(), "--supervisor", supervisor_socket});
  return command;
}

Verdicts try_hosts(std::set<std::string> hosts, Duration longest_wait,
                   const std::function<bool()>& is_needless) {
  constexpr std::size_t most_at_once = 16;
  const std::string program = installed("bin/braidd");
  Verdicts verdicts;
  while (!hosts.empty() && !is_needless()) {
    std::map<std::string, std::future<Captured>> trials;
    while (!hosts.empty() && trials.size() < most_at_once) {
      const std::string host = hosts.extract(hosts.begin()).value();
      const Command trial{{"mpirun", "-n", "1", "--host", host, "test", "-x", program},
                          launcher_environment({host})};
      trials[host] = std::async(std::launch::async, capture, trial, longest_wait);
    }
    for (auto& [host, trial] : trials) {
      const auto [status, output] = trial.get();
      auto& fault = verdicts[host];
      if (status == 0) continue;
      fault =
          output.find("non-zero exit code") != std::string::npos
              ? fmt::format("it has no {}; install Braid at the same path on every host", program)
              : fmt::format("hosts {} and {} cannot reach each other: {}", host_name(), host,
                            status ? first_words(output)
                                   : "there was no answer in " + format_duration(longest_wait));
    }
  }
  return verdicts;
}

std::string log_since(const RunDirectory& directory, off_t start) {
  const Descriptor log(::open(directory.log().c_str(), O_RDONLY | O_CLOEXEC));
  if (!log) return {};
  return read_piece(log.get(),
                    std::max<off_t>(start, ::lseek(log.get(), 0, SEEK_END) - (64 * kibibyte)),
                    "the log");
}

std::optional<std::string> host_that_died(const std::string& log,
                                          const std::set<std::string>& hosts) {
  for (const std::string& line : split(log, '\n')) {
    const auto at = line.find("on node ");
    if (at == std::string::npos || (line.find("noticed that") == std::string::npos &&
                                    line.find("Remote daemon") == std::string::npos))
      continue;
    const auto named = words(line.substr(at) + " ?").at(2);
    const auto found = std::ranges::find_if(
        hosts, [&](const std::string& host) { return same_host(host, named); });
    if (found != hosts.end()) return *found;
  }
  return std::nullopt;
}

std::string launch_failure(const std::string& log, const RunDirectory& directory, int status) {
  constexpr std::string_view marker = "braidd: ";
  for (const auto& line : split(log, '\n')) {
    if (line.starts_with(marker)) return line.substr(marker.size());
  }
  return fmt::format("mpirun {} ({}); {} has all that it said", describe_end(status),
                     first_words(log), directory.log().string());
}

}  // namespace braid
