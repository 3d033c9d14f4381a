// The scheduling pass.
#pragma once

#include "global/core/board.hpp"

namespace braid {

/// Starts what can start, and settles which jobs hold reservations. Returns how many jobs it tried.
std::int64_t run_pass(Board& board, Time now);

}  // namespace braid
