// What each account is entitled to, by weights, minimums and maximums.
#pragma once

#include <functional>
#include <span>

#include "global/core/share_tree.hpp"

namespace braid {

struct Stake {
  double weight = 1;
  double min = 0;
  double max = std::numeric_limits<double>::infinity();
};

/// Gives each stake the same amount for its weight, as far as its limits allow. Minimums that sum
/// to more than `total` are all cut in proportion.
std::vector<double> divide(double total, std::span<const Stake> stakes);

/// Each share's amount of each resource, by id, when the site is divided among those that `count`.
/// Cores are real ones, as in minimums and maximums.
std::vector<Use> entitlements(const ShareTree& shares, const std::function<bool(ShareId)>& counts);

}  // namespace braid
