// An attempt on several nodes, made to look like one to the leader's core.
//
// Its first node runs the job's command, and only once the others are ready. When any node's part
// ends the others are stopped, and the attempt ends when they all have. A node that is out of touch
// counts as running until the root stops the attempt as `NodeFail`.
#pragma once

#include "local/core/cluster.hpp"

namespace braid {

class Crews {
 public:
  struct Member {
    std::size_t node = 0;
    Resources held;
    bool ready = false;
    Progress progress;
    std::optional<Outcome> outcome;
  };

  /// An attempt, from its launch until the root has stored its end.
  struct Crew {
    Placement placement;
    std::map<int, Member> members;    ///< By their place in the job's list of nodes.
    std::optional<Launch> held_back;  ///< The first node's.
    bool stopping = false;
    bool ended = false;
  };

  explicit Crews(Cluster& cluster);

  /// Takes an order that the leader's core has for the attempt's nodes, or for this one node.
  void pass_on(std::size_t node, NodeOrder order);

  void receive(std::size_t node, const Inventory& inventory);
  void receive(std::size_t node, const Ready& ready);
  void receive(std::size_t node, const Progress& progress);
  void receive(std::size_t node, const Ended& ended);
  void receive(std::size_t /*node*/, const Measurement& measurement) {
    cluster_.receive(measurement);
  }

  /// Each with its node.
  std::vector<std::pair<std::size_t, NodeOrder>> take_orders() {
    return std::exchange(orders_, {});
  }

  [[nodiscard]] const std::map<AttemptId, Crew>& all() const { return crews_; }

 private:
  void launch(Launch order);
  void stop(Crew& crew, const Stop& order);
  void adopt_all();
  Member* member_of(const AttemptId& attempt, std::size_t node);

  /// Stops the rest of a crew that has lost a member. Returns its end, once all have ended.
  std::optional<Ended> wind_up(const AttemptId& attempt, Crew& crew);

  Cluster& cluster_;
  std::map<AttemptId, Crew> crews_;
  std::size_t inventories_awaited_;
  int is_whole_since_ = 0;
  std::vector<std::pair<std::size_t, NodeOrder>> orders_;
};

}  // namespace braid
