// A copy of the board to try things out on. It has every running job and the first waiting ones.
#pragma once

#include <memory>

#include "global/core/board.hpp"

namespace braid {

struct Sketch {
  std::unique_ptr<Board> board;

  /// Jobs behind which others were left out. Once one has started, the copy is no longer true.
  std::set<JobId> edges;
};

/// A job that is to wait for one cluster alone.
struct Confinement {
  JobId job{};
  std::size_t cluster = 0;
};

Sketch sketch_of(const Board& board, std::optional<Confinement> confinement = {});

/// Ends an attempt on a sketch, and frees its nodes as its leader would.
void remove_from(Board& sketched, const AttemptId& id, Time now);

}  // namespace braid
