// Which preemptible jobs to stop so that a waiting one fits.
#pragma once

#include "global/core/routing.hpp"

namespace braid {

/// The attempts whose going loses the least work, or none if the job cannot be made to fit. `fair`
/// has each share's entitlement among those that have work. The board is left as it was.
std::vector<AttemptId> cheapest_victims(Board& trial, const Routing& routing, const Claim& claim,
                                        const std::vector<Use>& fair);

}  // namespace braid
