#include "local/keeper/keeper.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/codec.hpp"
#include "local/keeper/processes.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// Idle shepherds wait this long for more work. One always stays.
constexpr Duration shepherd_patience = 30s;

class Keeper {
 public:
  explicit Keeper(Descriptor listener) : retirement_(reactor_, [this] { retire_spares(); }) {
    const int fd = listener.get();
    reactor_.on_readable(std::move(listener), [this, fd] { accept_rank(fd); });
    reactor_.on_signals({SIGCHLD}, [this] { reap_children(); });
    Descriptor for_jobs = listen_on(job_socket_);
    const int jobs_fd = for_jobs.get();
    reactor_.on_readable(std::move(for_jobs), [this, jobs_fd] { accept_callers(jobs_fd); });
    accept_rank(fd);
    idle_.push_back(hire());
  }

  void run() {
    while ((rank_ && !dismissed_) || !running_.empty() || !results_.empty()) {
      if (std::exchange(dismissed_, false)) rank_.reset();
      reactor_.turn();
    }
    // The rank learns of the end from its socket, after the shepherds have cleaned up.
    shepherds_.clear();
    while (::wait(nullptr) > 0 || errno == EINTR) {
    }
  }

 private:
  struct Running {
    Placement placement;
    pid_t shepherd = 0;
  };

  /// A new rank replaces an old one, which belongs to a world that has ended.
  void accept_rank(int listener) {
    while (Descriptor socket = accept_on(listener)) {
      if (peer_user(socket.get()) != ::geteuid()) continue;
      Channel& rank = rank_.emplace(
          reactor_, std::move(socket), max_keeper_frame,
          [this](std::string_view frame) { obey(frame); }, [this] { rank_.reset(); });
      Inventory inventory;
      for (const auto& [id, running] : running_)
        inventory.running.push_back({id, running.placement});
      for (const auto& [id, ended] : results_) inventory.ended.push_back(ended);
      rank.send(encode(NodeReport{std::move(inventory)}));
    }
  }

  void accept_callers(int listener) {
    while (Descriptor socket = accept_on(listener)) {
      if (peer_user(socket.get()) != ::geteuid()) continue;
      const std::int64_t id = ++callers_accepted_;
      callers_.try_emplace(
          id, reactor_, std::move(socket), max_keeper_frame,
          [this, id](std::string_view frame) { hear_caller(id, frame); },
          [this, id] { callers_.erase(id); });
    }
  }

  /// A job must not be able to end its keeper, whatever it sends.
  void hear_caller(std::int64_t id, std::string_view frame) {
    try {
      auto request = std::get<Spawn>(decode<NodeReport>(frame));
      request.caller.connection = id;
      if (!running_.contains(request.attempt)) fail("the job has ended");
      if (!rank_) fail("the scheduler is down");
      rank_->send(encode(NodeReport{std::move(request)}));
    } catch (const std::exception& error) {
      answer({{.connection = id}, 1, error.what()});
    }
  }

  void answer(const SpawnEnded& ended) {
    const auto caller = callers_.find(ended.caller.connection);
    if (caller != callers_.end()) caller->second.send(encode(KeeperOrder{ended}));
  }

  void obey(std::string_view frame) {
    std::visit(Overloaded{[&](const Run& run) { start(run.launch, frame); },
                          [&](const Stop& stop) { pass_on(stop.attempt, frame); },
                          [&](const Retime& order) {
                            if (running_.contains(order.attempt))
                              running_.at(order.attempt).placement.time_limit = order.limit;
                            pass_on(order.attempt, frame);
                          },
                          [&](const Spawn& request) { pass_on(request.attempt, frame); },
                          [&](const SpawnEnded& ended) { answer(ended); },
                          [&](const Stored& stored) { results_.erase(stored.attempt); },
                          [&](Shutdown) { dismissed_ = true; }},
               decode<KeeperOrder>(frame));
  }

  void pass_on(const AttemptId& attempt, std::string_view frame) {
    const auto running = running_.find(attempt);
    if (running != running_.end()) send_to(running->second.shepherd, frame);
  }

  void start(const Launch& launch, std::string_view frame) {
    if (running_.contains(launch.attempt) || results_.contains(launch.attempt)) return;
    Running& running = running_[launch.attempt] = {launch.placement};
    try {
      if (idle_.empty()) idle_.push_back(hire());
    } catch (const Failure& failure) {
      lose(launch.attempt, failure.what());
      return;
    }
    running.shepherd = idle_.back();
    idle_.pop_back();
    send_to(running.shepherd, frame);
  }

  pid_t hire() {
    auto [ours, theirs] = socket_pair();
    // By this name it is the keeper's own build, even after an upgrade has replaced the file.
    const pid_t pid = spawn({.arguments = {"/proc/self/exe", "--shepherd", job_socket_},
                             .environment = Environment::current(),
                             .descriptors = {theirs.get(), -1, -1}});
    shepherds_.try_emplace(
        pid, reactor_, std::move(ours), max_keeper_frame,
        [this, pid](std::string_view frame) { hear(pid, frame); }, [this, pid] { dismiss(pid); });
    return pid;
  }

  void send_to(pid_t shepherd, std::string_view frame) {
    if (const auto found = shepherds_.find(shepherd); found != shepherds_.end())
      found->second.send(frame);
  }

  void hear(pid_t shepherd, std::string_view frame) {
    const auto report = decode<NodeReport>(frame);
    if (const auto* ended = std::get_if<Ended>(&report)) {
      keep_result(*ended);
      idle_.push_back(shepherd);
      if (idle_.size() > 1) retirement_.fire_within(shepherd_patience);
    }
    if (rank_) rank_->send(frame);
  }

  void keep_result(const Ended& ended) {
    results_[ended.attempt] = ended;
    running_.erase(ended.attempt);
  }

  void lose(AttemptId id, std::string reason) {
    const Ended ended{id,
                      running_.at(id).placement,
                      {.state = State::NodeFail, .reason = std::move(reason), .end = wall_time()}};
    keep_result(ended);
    if (rank_) rank_->send(encode(NodeReport{ended}));
  }

  void dismiss(pid_t shepherd) {
    shepherds_.erase(shepherd);
    std::erase(idle_, shepherd);
    reap_children();
  }

  void retire_spares() {
    for (; idle_.size() > 1; idle_.pop_back()) shepherds_.erase(idle_.back());
  }

  /// A shepherd that dies leaves its job's processes to the keeper. The attempt is reported lost
  /// only when they are all gone, so that it never runs beside its own rerun.
  void reap_children() {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    std::vector<AttemptId> unwatched;
    for (const auto& [id, running] : running_) {
      if (!shepherds_.contains(running.shepherd)) unwatched.push_back(id);
    }
    if (unwatched.empty()) return;
    auto strays = children_of(::getpid());
    std::erase_if(strays, [&](pid_t child) { return shepherds_.contains(child); });
    for (const pid_t stray : strays) ::kill(stray, SIGKILL);
    if (!strays.empty()) return;
    for (const AttemptId& id : unwatched) lose(id, "the process that watched it died");
  }

  Reactor reactor_;
  Timer retirement_;
  std::string job_socket_ = unguessable_name("braid-jobs");
  std::map<std::int64_t, Channel> callers_;
  std::int64_t callers_accepted_ = 0;
  std::optional<Channel> rank_;
  bool dismissed_ = false;
  std::map<pid_t, Channel> shepherds_;
  std::vector<pid_t> idle_;
  std::map<AttemptId, Running> running_;
  std::map<AttemptId, Ended> results_;
};

}  // namespace

void run_keeper(Descriptor listener) {
  become_subreaper();
  Keeper(std::move(listener)).run();
}

}  // namespace braid
