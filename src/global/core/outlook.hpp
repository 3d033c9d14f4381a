// The root's picture of one cluster: the leader's last offer, less the orders still on their way.
#pragma once

#include <deque>

#include "common/protocol/cluster.hpp"

namespace braid {

class Outlook {
 public:
  /// What is expected to be on offer once the leader has seen every order.
  [[nodiscard]] const Offer& offer() const { return offer_; }

  [[nodiscard]] bool has_offered() const { return change_number_ > 0; }
  [[nodiscard]] bool has_free_cores() const;
  [[nodiscard]] std::int64_t cores() const;

  /// The job that holds the cluster's reservation.
  [[nodiscard]] std::optional<JobId> reserved_for() const { return reserved_for_; }

  void apply(const OfferChange& change);

  /// Foresees what the leader will do with an order that is being sent.
  void expect(const Start& order);
  void expect(const Reserve& order);

 private:
  struct Expected {
    std::variant<Start, Reserve> order;
    std::vector<std::pair<NodeOffer, NodeOffer>> edits;  ///< Each node before and after.
  };

  void foresee(Expected& expected);

  Offer offer_;
  std::deque<Expected> unseen_;
  std::int64_t orders_seen_ = 0;
  std::int64_t change_number_ = 0;
  std::optional<JobId> reserved_for_;
};

}  // namespace braid
