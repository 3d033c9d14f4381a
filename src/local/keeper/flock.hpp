// A keeper's children: its shepherds with the attempts that they run, and its porters.
#pragma once

#include <set>

#include "common/os/reactor.hpp"
#include "local/keeper/charter.hpp"
#include "local/keeper/results.hpp"

namespace braid {

class Flock {
 public:
  /// Takes an encoded `NodeReport`.
  using Reporter = std::function<void(std::string_view)>;

  Flock(Reactor& reactor, const std::optional<Charter>& charter, std::string job_socket,
        std::filesystem::path results_file, Reporter report);

  /// Returns once they have all cleaned up and gone.
  void disband();

  /// Has a shepherd stand by, on a node that runs jobs.
  void get_ready();

  /// `order` is the encoded `Run`.
  void start(const Launch& launch, std::string_view order);
  void pass_on(const AttemptId& attempt, std::string_view order);
  void retime(const Retime& order);
  void forget(const AttemptId& attempt) { results_.forget(attempt); }

  void lend(Lease lease);
  [[nodiscard]] Lease lease() const { return lease_; }

  // Each gives a socket that leads to the callee.
  Descriptor connect(const ToJob& callee);
  Descriptor start_porter(uid_t user);

  [[nodiscard]] Inventory inventory() const;
  [[nodiscard]] bool holds_nothing() const { return running_.empty() && results_.all().empty(); }

 private:
  struct Running {
    Placement placement;
    pid_t shepherd = 0;
  };

  pid_t hire();
  void send_to(pid_t shepherd, std::string_view frame);
  void hear(pid_t shepherd, std::string_view frame);
  void lose(AttemptId id, std::string reason);
  void dismiss(pid_t shepherd);
  void reap_children();

  Reactor& reactor_;
  const std::optional<Charter>& charter_;
  std::string job_socket_;
  Reporter report_;
  Timer retirement_;
  std::filesystem::path cgroups_;
  Lease lease_;
  std::set<pid_t> porters_;
  std::map<pid_t, Channel> shepherds_;
  std::map<pid_t, std::string> shepherd_sockets_;
  std::vector<pid_t> idle_;
  std::map<AttemptId, Running> running_;
  Results results_;
};

}  // namespace braid
