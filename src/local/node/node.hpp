// A rank's work for its own node: it probes, and relays between the leader and the keeper.
#pragma once

#include "common/mpi/world.hpp"
#include "common/protocol/cluster.hpp"
#include "local/core/pressure.hpp"
#include "local/core/slots.hpp"

namespace braid {

class Node {
 public:
  /// Takes an encoded `NodeReport` to the leader.
  using Reporter = std::function<void(std::string_view)>;

  /// Connects to the node's keeper, and starts one if there is none.
  Node(Reactor& reactor, const Plan& plan, Seat seat, Reporter report);

  void obey(NodeOrder order);
  [[nodiscard]] bool has_stopped() const { return stopped_; }

 private:
  void hear(std::string_view frame);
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
  Channel keeper_;
  bool stopping_ = false;
  bool stopped_ = false;

  std::optional<Channel> probe_;
  pid_t probe_pid_ = 0;
  Measurement measurement_;
};

}  // namespace braid
