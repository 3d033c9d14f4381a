#include "global/core/claim.hpp"

namespace braid {
namespace {

/// Each amount as a part of the floor; `otherwise` for resources that the floor leaves out.
Use over_floor(const Claim& claim, const Resources& amount, double otherwise) {
  const Use floor = use_at(1, claim.floor);
  Use parts = use_at(1, amount);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = floor[i] > 0 ? parts[i] / floor[i] : otherwise;
  }
  return parts;
}

Use parts_met(const Claim& claim, const ShareTree& shares) {
  const Share& share = shares[claim.share];
  return over_floor(claim, claim.is_minimum ? share.held_for_min : share.held, 1);
}

}  // namespace

std::vector<Claim> minimum_claims(const ShareTree& shares) {
  std::vector<Claim> claims;
  for (const ShareId id : shares.guaranteed()) {
    const Share& share = shares[id];
    if (share.contends && !within(share.min, share.held_for_min)) {
      claims.push_back({id, share.min, share.min, true});
    }
  }
  return claims;
}

const std::optional<std::string>& cluster_of(const Claim& claim, const ShareTree& shares) {
  return shares[claim.is_minimum ? claim.share : whole_site].min_cluster;
}

double part_met(const Claim& claim, const ShareTree& shares) {
  return std::ranges::min(parts_met(claim, shares));
}

bool is_owed(const Claim& claim, const ShareTree& shares, const Resources& need) {
  const Use wanted = over_floor(claim, need, 0);
  const auto most = std::ranges::max_element(wanted) - wanted.begin();
  const auto amount = resource_kinds.at(most).amount;
  return wanted.at(most) > 0 && need.*amount <= claim.largest.*amount &&
         parts_met(claim, shares).at(most) < 1;
}

}  // namespace braid
