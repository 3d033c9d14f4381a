// The leader's core: which nodes a job gets, and what the cluster can offer.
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
  /// An attempt, from its launch until the root has stored its end.
  struct Tenant {
    std::size_t node = 0;  ///< Its first, whose keeper runs it.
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
  void obey(const SetClosures& order, Time now);

  void receive(std::size_t node, const Inventory& inventory);
  void receive(std::size_t node, const Progress& progress);
  void receive(std::size_t node, const Ended& ended);
  void receive(std::size_t node, const Measurement& measurement);

  /// The messages since the last call. They end with one change to the offer, if there is any.
  ClusterEffects take_effects();

  [[nodiscard]] const std::vector<NodeLayout>& nodes() const { return nodes_; }
  [[nodiscard]] const Offer& offer() const { return offer_; }
  [[nodiscard]] const std::map<AttemptId, Tenant>& tenants() const { return tenants_; }

 private:
  /// Puts the nodes' speeds and closures on offer.
  void describe_nodes();
  void book(Booking booking);
  [[nodiscard]] std::string names_of(const Allocation& allocation) const;

  std::vector<NodeLayout> nodes_;
  std::vector<double> speeds_;
  std::vector<std::vector<Window>> closures_;
  bool rated_ = false;  ///< The root hears of no offer until the speeds are known.
  std::map<AttemptId, Tenant> tenants_;
  Offer offer_;
  OfferChange unreported_{.number = 1};

  Inventory inventory_;
  std::size_t inventories_ = 0;
  Measured measured_;
  std::size_t measurements_awaited_ = 0;
  ClusterEffects effects_;
};

}  // namespace braid
