#include "local/keeper/flock.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/cgroup.hpp"
#include "local/keeper/processes.hpp"
#include "local/keeper/user_process.hpp"

namespace braid {
namespace {

/// Idle shepherds wait this long for more work. One always stays.
constexpr Duration shepherd_patience = std::chrono::seconds{30};

}  // namespace

Flock::Flock(Reactor& reactor, const std::optional<Charter>& charter, std::string job_socket,
             std::filesystem::path results_file, Reporter report)
    : reactor_(reactor),
      charter_(charter),
      job_socket_(std::move(job_socket)),
      report_(std::move(report)),
      retirement_(reactor,
                  [this] {
                    for (; idle_.size() > 1; idle_.pop_back()) shepherds_.erase(idle_.back());
                  }),
      results_(std::move(results_file)) {
  reactor.on_signals({SIGCHLD}, [this] { reap_children(); });
}

void Flock::disband() {
  for (const pid_t porter : porters_) ::kill(porter, SIGKILL);
  shepherds_.clear();
  while (::wait(nullptr) > 0 || errno == EINTR) {
  }
  for (const auto& [shepherd, socket] : shepherd_sockets_) forget_socket(socket);
}

void Flock::get_ready() {
  if (!shepherds_.empty()) return;
  cgroups_ = claim_delegated_cgroup();
  idle_.push_back(hire());
}

void Flock::start(const Launch& launch, std::string_view order) {
  if (running_.contains(launch.attempt) || results_.all().contains(launch.attempt)) return;
  Running& running = running_[launch.attempt] = {launch.placement};
  try {
    if (idle_.empty()) idle_.push_back(hire());
  } catch (const Failure& failure) {
    lose(launch.attempt, failure.what());
    return;
  }
  running.shepherd = idle_.back();
  idle_.pop_back();
  send_to(running.shepherd, encode(KeeperOrder{lease_}));
  send_to(running.shepherd, order);
}

void Flock::pass_on(const AttemptId& attempt, std::string_view order) {
  const auto running = running_.find(attempt);
  if (running != running_.end()) send_to(running->second.shepherd, order);
}

void Flock::retime(const Retime& order) {
  if (running_.contains(order.attempt))
    running_.at(order.attempt).placement.time_limit = order.limit;
  pass_on(order.attempt, encode(KeeperOrder{order}));
}

void Flock::lend(Lease lease) {
  lease_ = lease;
  const std::string order = encode(KeeperOrder{lease});
  for (const auto& [id, running] : running_) send_to(running.shepherd, order);
}

Descriptor Flock::connect(const ToJob& callee) {
  const auto running = running_.find(callee.attempt);
  Descriptor shepherd = running == running_.end() || !shepherds_.contains(running->second.shepherd)
                            ? Descriptor()
                            : connect_at_once(shepherd_sockets_[running->second.shepherd]);
  if (!shepherd) fail("the job has ended there");
  pass_on(callee.attempt, encode(KeeperOrder{callee}));
  return shepherd;
}

Descriptor Flock::start_porter(uid_t user) {
  auto [ours, theirs] = socket_pair();
  const Command porter{.arguments = {installed("libexec/braid/braid-files"), job_socket_},
                       .environment = Environment::current(),
                       .descriptors = {theirs.get(), -1, -1}};
  porters_.insert(charter_ ? spawn_as(user, porter) : spawn(porter));
  return std::move(ours);
}

Inventory Flock::inventory() const {
  Inventory inventory;
  for (const auto& [id, running] : running_) inventory.running.push_back({id, running.placement});
  for (const auto& [id, ended] : results_.all()) inventory.ended.push_back(ended);
  return inventory;
}

pid_t Flock::hire() {
  auto [ours, theirs] = socket_pair();
  std::string name = unguessable_name("braid-shepherd");
  if (charter_) name = shared_socket(name);
  const Descriptor callers = listen_on(name);
  // By this name it is the keeper's own build, even after an upgrade has replaced the file.
  Command command{.arguments = {"/proc/self/exe", "--shepherd", job_socket_, cgroups_},
                  .environment = Environment::current(),
                  .descriptors = {theirs.get(), -1, -1, callers.get()}};
  if (charter_)
    command.arguments.insert(command.arguments.end(), {charter_->site_file, charter_->state});
  const pid_t pid = spawn(command);
  shepherd_sockets_[pid] = name;
  shepherds_.try_emplace(
      pid, reactor_, std::move(ours), max_keeper_frame,
      [this, pid](std::string_view frame) { hear(pid, frame); }, [this, pid] { dismiss(pid); });
  return pid;
}

void Flock::send_to(pid_t shepherd, std::string_view frame) {
  if (const auto found = shepherds_.find(shepherd); found != shepherds_.end())
    found->second.send(frame);
}

void Flock::hear(pid_t shepherd, std::string_view frame) {
  const auto report = decode<NodeReport>(frame);
  if (const auto* ended = std::get_if<Ended>(&report)) {
    results_.keep(*ended);
    running_.erase(ended->attempt);
    idle_.push_back(shepherd);
    if (idle_.size() > 1) retirement_.fire_within(shepherd_patience);
  }
  report_(frame);
}

void Flock::lose(AttemptId id, std::string reason) {
  const Ended ended{id,
                    running_.at(id).placement,
                    {.state = State::NodeFail, .reason = std::move(reason), .end = wall_time()}};
  results_.keep(ended);
  running_.erase(id);
  report_(encode(NodeReport{ended}));
}

void Flock::dismiss(pid_t shepherd) {
  shepherds_.erase(shepherd);
  std::erase(idle_, shepherd);
  reap_children();
}

/// A shepherd that dies leaves its job's processes to the keeper. The attempt is reported lost only
/// when they are all gone, so that it never runs beside its own rerun.
void Flock::reap_children() {
  for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
    porters_.erase(child);
    if (const auto socket = shepherd_sockets_.extract(child)) forget_socket(socket.mapped());
  }
  std::vector<AttemptId> unwatched;
  for (const auto& [id, running] : running_) {
    if (!shepherds_.contains(running.shepherd)) unwatched.push_back(id);
  }
  if (unwatched.empty()) return;
  auto strays = children_of(::getpid());
  std::erase_if(
      strays, [&](pid_t child) { return shepherds_.contains(child) || porters_.contains(child); });
  for (const pid_t stray : strays) ::kill(stray, SIGKILL);
  if (!strays.empty()) return;
  for (const AttemptId& id : unwatched) {
    if (!cgroups_.empty()) ::rmdir(Cgroup::of_shepherd(cgroups_, running_.at(id).shepherd).c_str());
    lose(id, "the process that watched it died");
  }
}

}  // namespace braid
