// What a waiting job could ask for instead, to start now.
#pragma once

#include <string>

#include "common/job/offer.hpp"

namespace braid {

/// The submit options, such as "--mem=16G", that give the largest cut-down request which fits now.
/// It keeps as many cores as it can, then GPUs, memory, scratch and time. Nothing if none fits.
std::optional<std::string> smaller_request(const Offer& offer, const Demand& demand, Time now);

}  // namespace braid
