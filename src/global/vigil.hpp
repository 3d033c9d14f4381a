// The root's heartbeat. It renews the jobs' leases, ends a world in which a node has fallen silent,
// and gives stranded attempts up once that is safe.
#pragma once

#include "common/os/process.hpp"
#include "common/os/reactor.hpp"
#include "common/protocol/heartbeats.hpp"
#include "global/overseer.hpp"
#include "global/root_state.hpp"

namespace braid {

class Vigil {
 public:
  /// `on_beat` is for the root's other regular checks.
  Vigil(Reactor& reactor, RootState& root, const Overseer& overseer, Callback on_beat);

  /// The clusters that have a leader, in the order of their ranks. The others are offered as down.
  [[nodiscard]] const std::vector<std::size_t>& led() const { return led_; }

  /// The core has had this cluster's inventory, and has stopped what is stale there.
  void note_reconciled(std::size_t cluster);
  [[nodiscard]] bool all_reconciled() const { return reconciled_.size() == led_.size(); }

  void note_serving();
  void hear(std::size_t cluster, const Pulse& pulse);
  void stop() { stopped_ = true; }

  /// Ends the world, to go on without these ranks' hosts, if there are any.
  void miss(const std::vector<int>& ranks);

 private:
  void stand_in_for(std::size_t cluster);
  void beat();
  void send_beat(std::size_t cluster);
  void end_world_without(std::size_t cluster, const std::vector<std::size_t>& silent);

  RootState& root_;
  const Overseer& overseer_;
  Callback on_beat_;
  Timer timer_;
  FailurePolicy policy_ = root_.site.policy.failure;
  Time leases_end_ = steady_time() + root_.store.note_leases(policy_.safe_after(), false);
  std::vector<std::size_t> led_;
  std::set<std::size_t> reconciled_;
  Heartbeats leaders_{root_.scheduler.layout().size()};
  std::int64_t beats_ = 0;
  bool serving_ = false;
  bool stopped_ = false;
};

}  // namespace braid
