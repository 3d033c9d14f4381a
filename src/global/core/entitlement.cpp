#include "global/core/entitlement.hpp"

#include <algorithm>

namespace braid {

std::vector<double> divide(double total, std::span<const Stake> stakes) {
  std::vector<double> amounts(stakes.size());
  const auto give = [&](double level) {
    double sum = 0;
    for (std::size_t i = 0; i < stakes.size(); ++i) {
      const auto& [weight, min, max] = stakes[i];
      sum += amounts[i] = std::min({std::max(weight * level, min), max, total});
    }
    return sum;
  };
  if (const double least = give(0); least >= total) {
    for (double& amount : amounts) amount *= least > 0 ? total / least : 0;
    return amounts;
  }

  // The sum rises in straight lines between the levels at which a stake meets a limit.
  std::vector<double> levels{0};
  for (const auto& [weight, min, max] : stakes) {
    levels.insert(levels.end(), {min / weight, std::min(max, total) / weight});
  }
  std::ranges::sort(levels);
  const auto high =
      std::ranges::partition_point(levels, [&](double level) { return give(level) < total; });
  if (high == levels.end()) {
    give(levels.back());
    return amounts;
  }
  const double low = *std::prev(high);
  const double below = give(low);
  give(low + ((*high - low) * (total - below) / (give(*high) - below)));
  return amounts;
}

std::vector<Use> entitlements(const ShareTree& shares, const std::function<bool(ShareId)>& counts) {
  const std::vector<Share>& all = shares.all();
  const auto index = [](ShareId id) { return static_cast<std::size_t>(id); };

  // An account is owed at least what those in it are owed.
  std::vector<Use> mins(all.size());
  for (std::size_t i = all.size() - 1; i > 0; --i) {
    std::ranges::transform(mins[i], use_at(1, all[i].min), mins[i].begin(), std::ranges::max);
    Use& above = mins[index(all[i].parent)];
    if (counts(ShareId{i})) above = plus(above, mins[i]);
  }

  std::vector<Use> amounts(all.size());
  amounts.front() = use_at(1, shares.capacity());
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::vector<ShareId> among;
    std::ranges::copy_if(all[i].children, std::back_inserter(among), counts);
    for (std::size_t kind = 0; kind < resource_kinds.size() && !among.empty(); ++kind) {
      std::vector<Stake> stakes;
      stakes.reserve(among.size());
      for (const ShareId id : among) {
        stakes.push_back(
            {shares[id].weight, mins[index(id)][kind], use_at(1, shares[id].max)[kind]});
      }
      const auto divided = divide(amounts[i][kind], stakes);
      for (std::size_t j = 0; j < among.size(); ++j) amounts[index(among[j])][kind] = divided[j];
    }
  }
  return amounts;
}

}  // namespace braid
