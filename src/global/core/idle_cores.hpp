// Why cores stand idle.
#pragma once

#include "common/usage/rows.hpp"
#include "global/core/board.hpp"

namespace braid {

/// A row for each cluster. A node's idle cores all have the one cause that comes nearest to letting
/// a waiting job use them.
std::vector<IdleRow> idle_cores(const Board& board, Time now);

}  // namespace braid
