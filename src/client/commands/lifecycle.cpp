#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "client/commands/commands.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"
#include "common/protocol/supervision.hpp"
#include "common/site/slurm_allocation.hpp"

namespace braid::commands {
namespace {

/// Returns once jobs can run.
void start_supervisor(const RunDirectory& directory, Brief brief) {
  const Descriptor log = open_file(directory.log(), O_WRONLY | O_CREAT | O_APPEND);
  const Descriptor orders = memory_file(encode(SupervisorOrder{std::move(brief)}));
  auto [ours, theirs] = socket_pair();
  spawn({.arguments = {installed("libexec/braid/braid-supervisor"), directory.path()},
         .environment = Environment::current(),
         .descriptors = {orders.get(), log.get(), log.get(), theirs.get()},
         .new_session = true});
  theirs = {};
  const std::string verdict =
      receive_frame(ours.get()).value_or("the supervisor died; see " + directory.log().string());
  if (!verdict.empty()) throw Failure(verdict);
}

/// Names those that are not as they should be.
std::vector<NodeView> check_nodes(Connection& root) {
  auto nodes = root.ask(ListNodes{});
  for (const NodeView& node : nodes) {
    if (node.reason) fmt::print(stderr, "braid: node {}: {}\n", node.name, printable(*node.reason));
  }
  return nodes;
}

}  // namespace

int up(Invocation& call) {
  std::string given;
  bool take_over = false;
  call.parse_only(
      {text_option("config", 'c', "FILE",
                   "the site file (default: the last one, else this machine)", given),
       flag_option("take-over", 0, "carry on a site whose own host is lost", take_over)});
  const RunDirectory directory = call.directory();
  const auto site_file = directory.site_file(given);
  Site site = site_file ? read_site_file(*site_file) : Site{};
  take_allocated_hosts(site);
  if (const auto other = Connection::try_open(directory);
      other && other->is_relayed() && !directory.endpoint()) {
    fail("this host is already part of a site that runs in {} on another; choose another --dir",
         directory.path().string());
  }
  directory.create();
  // These fail at once if a scheduler is there.
  for (const auto holder : {RunDirectory::Holder::Supervisor, RunDirectory::Holder::Root})
    std::ignore = directory.lock(holder);
  start_supervisor(directory, {.site = std::move(site), .is_first = true, .take_over = take_over});

  Connection root = call.connect();
  const auto nodes = check_nodes(root);
  std::int64_t cores = 0;
  for (const NodeView& node : nodes) cores += node.speed ? node.cores : 0;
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
  check_nodes(root);
  return 0;
}

int backup(Invocation& call) {
  const auto operands = call.parse({}).operands;
  if (operands.size() != 1) call.misuse("name one new directory");
  Connection root = call.connect();
  if (root.is_relayed())
    fail("the site was started on another host, which writes the backup; run this there");
  root.ask(BackUp{RunDirectory(operands.front()).path()});
  return 0;
}

int down(Invocation& call) {
  StopSite request;
  call.parse_only({flag_option("keep-jobs", 0, "leave running jobs running, for the next braid up",
                               request.keep_jobs)});
  if (const auto supervisor = call.directory().supervisor();
      supervisor && !Connection::try_open(call.directory(), std::chrono::seconds{20})) {
    ::kill(*supervisor, SIGTERM);
    await_exit(*supervisor, std::chrono::seconds{30});
    fmt::print(
        "Braid is down; it could not restart, so it left any running jobs to their leases.\n");
    return 0;
  }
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
