// A rank's keeper, and the packets of the calls that pass between it and other ranks' keepers.
#pragma once

#include <map>

#include "common/mpi/world.hpp"
#include "common/os/process.hpp"
#include "common/protocol/heartbeats.hpp"

namespace braid {

class Station {
 public:
  /// Connects to this rank's keeper, and starts one if there is none. `on_report` gets all that the
  /// keeper says, other than packets.
  Station(Reactor& reactor, Link& link, const Plan& plan, int rank,
          std::function<void(const NodeReport&)> on_report);

  void tell(const KeeperOrder& order);

  /// For the root: whether its own keeper and every login host take commands.
  [[nodiscard]] bool all_present() const { return absent_ == 0; }

  /// For the root, with each heartbeat: the ranks of the login hosts that have fallen silent.
  std::vector<int> call_roll();

  /// For the root: stops its own keeper and the login hosts.
  void stop_all(Shutdown order);

  [[nodiscard]] bool has_stopped() const { return stopped_; }

 private:
  void hear(std::string_view frame);
  void receive(int sender, std::string_view message);
  void route(const Packet& packet, std::string_view encoded);

  Link& link_;
  const Plan& plan_;
  int rank_;
  std::map<std::string, int> ranks_;  ///< By each name that a station has.
  std::function<void(const NodeReport&)> on_report_;
  Channel keeper_;
  std::size_t absent_;
  Heartbeats logins_{plan_.posts.size()};
  std::int64_t rolls_ = 0;
  bool stopping_ = false;
  bool stopped_ = false;
};

/// This rank's environment, as it would be outside the MPI world and any Slurm job.
Environment helper_environment();

}  // namespace braid
