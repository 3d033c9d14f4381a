// A rank's work for its own node: it probes, and relays between the leader and the keeper.
#pragma once

#include "common/mpi/station.hpp"
#include "local/core/pressure.hpp"
#include "local/core/slots.hpp"

namespace braid {

class Node {
 public:
  /// Takes a report to the leader.
  using Reporter = std::function<void(const NodeReport&)>;

  Node(Reactor& reactor, Link& link, const Plan& plan, Seat seat, Reporter report);

  void obey(NodeOrder order);
  [[nodiscard]] bool has_stopped() const { return keeper_.has_stopped(); }

 private:
  void hear(const NodeReport& report);
  void occupy(const AttemptId& attempt, const Placement& placement);
  void launch(Launch order);
  void probe(const ProbeProblem& problem);
  void finish_probe();

  Reactor& reactor_;
  const ClusterLayout& cluster_;
  const NodeLayout& layout_;
  bool one_machine_;
  Reporter report_;
  Slots slots_;
  Pressure pressure_;
  Station keeper_;

  std::optional<Channel> probe_;
  pid_t probe_pid_ = 0;
  Measurement measurement_;
};

}  // namespace braid
