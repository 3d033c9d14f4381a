// The leader's core: which node, cores and GPUs a job gets, and what the cluster can offer.
//
// It is pure. Each call takes an event and the time, and leaves messages in `ClusterEffects`.
#pragma once

#include <set>

#include "common/protocol/cluster.hpp"
#include "common/site/layout.hpp"

namespace braid {

struct ClusterEffects {
  std::vector<LeaderReport> reports;
  std::vector<std::pair<std::size_t, NodeOrder>> orders;  ///< Each with its node.
};

class Cluster {
 public:
  struct Node {
    std::string name;
    NodeOffer offer;  ///< Offered only while it has a speed.
    std::set<int> free_cores;
    std::set<int> free_gpus;
  };

  /// An attempt, from its launch until the root has stored its end.
  struct Tenant {
    std::size_t node = 0;
    Placement placement;
    Progress progress;
    bool running = true;
  };

  explicit Cluster(const ClusterLayout& layout);

  void obey(Start order, Time now);
  void obey(const Reserve& order, Time now);
  void obey(const Stop& order, Time now);
  void obey(const Stored& order, Time now);
  void obey(const Measure& order, Time now);
  void obey(const SetSpeeds& order, Time now);

  void receive(std::size_t node, const Inventory& inventory);
  void receive(std::size_t node, const Progress& progress);
  void receive(std::size_t node, const Ended& ended);
  void receive(std::size_t node, const Measurement& measurement);

  /// The messages since the last call. They end with one change to the offer, if there is any.
  ClusterEffects take_effects();

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::map<AttemptId, Tenant>& tenants() const { return tenants_; }

 private:
  /// The one way to change what a node offers.
  template <class Change>
  void edit(Node& node, Change change);

  Node& node_like(const NodeOffer& offer);
  void occupy(std::size_t node, const AttemptId& attempt, const Placement& placement);
  void vacate(Tenant& tenant);

  std::vector<Node> nodes_;
  std::map<AttemptId, Tenant> tenants_;
  Offer offer_;
  Offer unreported_;  ///< How the offer has changed since the root was last told.
  bool owes_change_ = false;
  std::int64_t change_number_ = 0;
  std::int64_t orders_seen_ = 0;

  Inventory inventory_;
  std::size_t inventories_ = 0;
  Measured measured_;
  std::size_t measurements_awaited_ = 0;
  ClusterEffects effects_;
};

}  // namespace braid
