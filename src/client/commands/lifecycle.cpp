#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "client/commands/commands.hpp"
#include "client/launcher.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/slurm_allocation.hpp"

namespace braid::commands {
namespace {

using namespace std::chrono_literals;

/// Fails with the root's own line, if the log has one.
void find_refusal(const std::string& log) {
  constexpr std::string_view marker = "braidd: ";
  for (const auto& line : split(log, '\n')) {
    if (line.starts_with(marker)) throw Failure(line.substr(marker.size()));
  }
}

Connection await_root(const Site& site, const RunDirectory& directory, pid_t launcher,
                      off_t log_start) {
  const auto read_log = [&] {
    const Descriptor log = open_file(directory.log(), O_RDONLY);
    ::lseek(log.get(), log_start, SEEK_SET);
    return read_all(log.get(), 64 * mebibyte, "the log");
  };
  const auto has_started = [&] { return read_log().find(world_started) != std::string::npos; };

  auto suspect_from = std::chrono::steady_clock::now() + 5s;
  for (;; std::this_thread::sleep_for(2ms)) {
    if (auto root = Connection::try_open(directory); root && !root->is_relayed())
      return std::move(*root);
    if (int status = 0; ::waitpid(launcher, &status, WNOHANG) == launcher) {
      find_refusal(read_log());
      check_hosts(site, has_started);
      throw launch_failure(read_log(), directory, status);
    }
    if (std::chrono::steady_clock::now() < suspect_from) continue;
    suspect_from = std::chrono::steady_clock::time_point::max();
    try {
      check_hosts(site, has_started);
    } catch (const Failure&) {
      ::kill(launcher, SIGTERM);
      await_exit(launcher, 3s);
      ::kill(-launcher, SIGKILL);
      throw;
    }
  }
}

}  // namespace

int up(Invocation& call) {
  std::string given;
  call.parse_only({text_option("config", 'c', "FILE",
                               "the site file (default: the last one, else this machine)", given)});
  const RunDirectory directory = call.directory();
  const auto site_file = directory.site_file(given);
  Site site = site_file ? read_site_file(*site_file) : Site{};
  take_allocated_hosts(site);
  if (const auto other = Connection::try_open(directory); other && other->is_relayed()) {
    fail("this host is already part of a site that runs in {} on another; choose another --dir",
         directory.path().string());
  }
  directory.create();
  std::ignore = directory.lock();  // fails at once if a scheduler is there

  Command launcher = launcher_for(site, site_file, directory);
  const Descriptor log = open_file(directory.log(), O_WRONLY | O_CREAT | O_APPEND);
  const off_t log_start = ::lseek(log.get(), 0, SEEK_END);
  launcher.descriptors = {-1, log.get(), log.get()};
  Connection root = await_root(site, directory, spawn(launcher), log_start);

  const auto nodes = root.ask(ListNodes{});
  std::int64_t cores = 0;
  for (const NodeView& node : nodes) {
    cores += node.cores;
    if (node.reason) fmt::print(stderr, "braid: node {}: {}\n", node.name, printable(*node.reason));
  }
  fmt::print("Braid is up in {}: {}, {}, {}{}.\n", directory.path().string(),
             counted(std::ssize(root.ask(ListClusters{})), "cluster"),
             counted(std::ssize(nodes), "node"), counted(cores, "core"),
             site_file && given.empty() ? ", from " + site_file->string() : "");
  return 0;
}

int reload(Invocation& call) {
  Reload request;
  call.parse_only({text_option("config", 'c', "FILE", "the site file (default: the present one)",
                               request.file)});
  Connection root = call.connect();
  if (!request.file.empty()) {
    if (root.is_relayed())
      fail("the site was started on another host, which reads the file; run this there");
    request.file = std::filesystem::absolute(request.file);
  }
  root.ask(request);
  return 0;
}

int down(Invocation& call) {
  StopSite request;
  call.parse_only({flag_option("keep-jobs", 0, "leave running jobs running, for the next braid up",
                               request.keep_jobs)});
  Connection root = call.connect();
  if (root.is_relayed()) fail("the site was started on another host; run braid down there");
  const Stopped stopped = root.ask(request);
  await_exit(stopped.last_process, std::chrono::seconds{10});
  fmt::print(
      "Braid is down{}{}.\n",
      stopped.interrupted > 0 ? "; it interrupted " + counted(stopped.interrupted, "job") : "",
      stopped.left_running > 0 ? "; it left " + counted(stopped.left_running, "job") + " running"
                               : "");
  if (stopped.usage_error) fail("{}; the next braid up writes it again", *stopped.usage_error);
  return 0;
}

}  // namespace braid::commands
