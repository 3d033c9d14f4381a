// What an account is owed before anyone else's turn.
#pragma once

#include "global/core/share_tree.hpp"

namespace braid {

struct Claim {
  ShareId share{};
  Resources floor;    ///< It is owed starts until it holds this. Zero leaves a resource out.
  Resources largest;  ///< A larger job has no claim, or a small floor could win the whole site.
  bool is_minimum = false;
};

/// The claims of the accounts that have work and hold less than their minimum.
std::vector<Claim> minimum_claims(const ShareTree& shares);

/// The one cluster on which the claim holds, if it is tied to one.
const std::optional<std::string>& cluster_of(const Claim& claim, const ShareTree& shares);

/// The least part of its floor that the claimant holds, in any resource.
double part_met(const Claim& claim, const ShareTree& shares);

/// Whether the claimant is short of the resource that a job with this need would take most of.
bool is_owed(const Claim& claim, const ShareTree& shares, const Resources& need);

}  // namespace braid
