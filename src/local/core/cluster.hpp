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
  std::vector<std::pair<std::size_t, NodeOrder>>
      orders;  ///< With a node, unless they are for all of an attempt's.
};

class Cluster {
 public:
  explicit Cluster(const ClusterLayout& layout);

  void obey(Start order, Time now);
  void obey(const Reserve& order, Time now);
  void obey(const Stop& order, Time now);
  void obey(const Retime& order, Time now);
  void obey(const Stored& order, Time now);
  void obey(const Measure& order, Time now);
  void obey(const SetSpeeds& order, Time now);
  void obey(const SetClosures& order, Time now);

  /// Takes over what the keepers hold as the world forms, with the nodes of each running attempt.
  void adopt(Inventory inventory, const std::vector<Allocation>& allocations);

  /// The attempt has ended on all its nodes.
  void receive(const Ended& ended);
  void receive(const Measurement& measurement);

  /// The messages since the last call. They end with one change to the offer, if there is any.
  ClusterEffects take_effects();

  [[nodiscard]] const std::vector<NodeLayout>& nodes() const { return nodes_; }
  [[nodiscard]] const Offer& offer() const { return offer_; }

 private:
  /// Puts the nodes' speeds and closures on offer.
  void describe_nodes();
  void book(Booking booking);
  [[nodiscard]] std::string names_of(const Allocation& allocation) const;

  std::vector<NodeLayout> nodes_;
  std::vector<double> speeds_;
  std::vector<std::vector<Window>> closures_;
  bool rated_ = false;           ///< The root hears of no offer until the speeds are known.
  std::set<AttemptId> tenants_;  ///< From their launch until the root has stored their ends.
  std::optional<std::int64_t> last_start_;
  Offer offer_;
  OfferChange unreported_{.number = 1};

  Measured measured_;
  std::size_t measurements_awaited_ = 0;
  ClusterEffects effects_;
};

}  // namespace braid
