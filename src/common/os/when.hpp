// Moments, as people spell them.
#pragma once

#include <string_view>

#include "common/os/process.hpp"

namespace braid {

/// Reads "now", "now+2h", "2027-03-01", "2027-03-01T08:00[:00]" or the next "08:00[:00]", in local
/// time.
Time parse_moment(std::string_view text, Time now);

/// The beginning and the end of "2027", "2027-03" or "2027-03-01". Both are the one moment of
/// "now-7d", or of what `parse_moment` reads.
std::pair<Time, Time> parse_past(std::string_view text, Time now = wall_time());

}  // namespace braid
