// Moments, as people spell them.
#pragma once

#include <string_view>

#include "common/base/units.hpp"

namespace braid {

/// Reads "now", "now+2h", "2027-03-01", "2027-03-01T08:00[:00]" or the next "08:00[:00]", in local
/// time.
Time parse_moment(std::string_view text, Time now);

}  // namespace braid
