#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "client/commands/commands.hpp"
#include "client/launcher.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid::commands {
namespace {

/// Why mpirun ended, from what it logged: the root's own line, or else the launcher's first words.
std::string cause_in(const std::string& log, const RunDirectory& directory, int status) {
  constexpr std::string_view marker = "braidd: ";
  std::string first;
  for (const auto& line : split(log, '\n')) {
    if (line.starts_with(marker)) return line.substr(marker.size());
    if (first.empty() && !line.starts_with("---")) first = trim(line);
  }
  return fmt::format("mpirun {} ({}); {} has all that it said", describe_end(status), first,
                     directory.log().string());
}

Connection await_root(const RunDirectory& directory, pid_t launcher, off_t log_start) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{2})) {
    if (auto root = Connection::try_open(directory)) return std::move(*root);
    int status = 0;
    if (::waitpid(launcher, &status, WNOHANG) != launcher) continue;
    const Descriptor log = open_file(directory.log(), O_RDONLY);
    ::lseek(log.get(), log_start, SEEK_SET);
    throw Failure(cause_in(read_all(log.get(), 64 * mebibyte, "the log"), directory, status));
  }
}

}  // namespace

int up(Invocation& call) {
  std::string given;
  call.parse_only({text_option("config", 'c', "FILE",
                               "the site file (default: the last one, else this machine)", given)});
  const RunDirectory directory = call.directory();
  const auto site_file = directory.site_file(given);
  const Site site = site_file ? read_site_file(*site_file) : Site{};
  directory.create();
  std::ignore = directory.lock();  // fails at once if a scheduler is there

  Command launcher = launcher_for(site, site_file, directory);
  const Descriptor log = open_file(directory.log(), O_WRONLY | O_CREAT | O_APPEND);
  const off_t log_start = ::lseek(log.get(), 0, SEEK_END);
  launcher.descriptors = {-1, log.get(), log.get()};
  Connection root = await_root(directory, spawn(launcher), log_start);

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
  if (!request.file.empty()) request.file = std::filesystem::absolute(request.file);
  call.connect().ask(request);
  return 0;
}

int down(Invocation& call) {
  StopSite request;
  call.parse_only({flag_option("keep-jobs", 0, "leave running jobs running, for the next braid up",
                               request.keep_jobs)});
  const Stopped stopped = call.connect().ask(request);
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
