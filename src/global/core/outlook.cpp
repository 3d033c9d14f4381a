#include "global/core/outlook.hpp"

#include <ranges>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"

namespace braid {

bool Outlook::has_free_cores() const {
  return !offer_.empty() && offer_.rbegin()->first.free.cores > 0;
}

std::int64_t Outlook::cores() const {
  std::int64_t total = 0;
  for (const auto& [node, count] : offer_) total += node.capacity.cores * count;
  return total;
}

void Outlook::apply(const OfferChange& change) {
  if (change.number <= change_number_) return;
  invariant(change.number == ++change_number_, "offer changes arrive in order");
  for (Expected& expected : std::views::reverse(unseen_)) {
    for (const auto& [before, after] : std::views::reverse(expected.edits)) {
      add_nodes(offer_, after, -1);
      add_nodes(offer_, before, 1);
    }
    expected.edits.clear();
  }
  for (const auto& [node, added] : change.groups) add_nodes(offer_, node, added);
  for (; orders_seen_ < change.orders_seen; ++orders_seen_) unseen_.pop_front();
  for (Expected& expected : unseen_) foresee(expected);
}

void Outlook::expect(const Start& order) { foresee(unseen_.emplace_back(order)); }

void Outlook::expect(const Reserve& order) {
  reserved_for_ = order.demand ? std::optional(order.demand->job) : std::nullopt;
  foresee(unseen_.emplace_back(order));
}

void Outlook::foresee(Expected& expected) {
  const auto edit = [&](const NodeOffer* node, auto change) {
    if (node == nullptr) return;
    auto& [before, after] = expected.edits.emplace_back(*node, *node);
    change(after);
    add_nodes(offer_, before, -1);
    add_nodes(offer_, after, 1);
  };
  const auto start = [&](const Start& order) {
    edit(node_to_start(offer_, order.demand, order.decided), [&](NodeOffer& node) {
      book(node, need_on(node.capacity, order.demand.request),
           end_of(order.decided, limit_at(node.speed, order.demand)));
    });
  };
  const auto reserve = [&](const Reserve& order) {
    edit(reserved_node(offer_), [](NodeOffer& node) { node.reservation.reset(); });
    if (!order.demand) return;
    edit(node_to_reserve(offer_, *order.demand, order.decided),
         [&](NodeOffer& node) { reserve_for(node, *order.demand); });
  };
  std::visit(Overloaded{start, reserve}, expected.order);
}

}  // namespace braid
