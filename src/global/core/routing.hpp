// Chooses the cluster where a job should finish first.
#pragma once

#include "global/core/board.hpp"

namespace braid {

/// A job, with the clusters that are open to it in this pass.
struct Routing {
  const Board& board;
  const Job& job;
  std::span<const Prospect> prospects;
  Time now;
  bool owed = false;  ///< Whether a claim covers it.

  [[nodiscard]] Routing only(const Prospect& prospect) const {
    return {board, job, {&prospect, 1}, now, owed};
  }

  /// The fastest place in which it can start now and hold no more than `headroom`.
  [[nodiscard]] std::optional<Route> best_now(const Resources& headroom, Heeding heeding) const;

  /// A cluster on which it and the rest of its line would all finish before it would at `speed`.
  /// `delays` gives the seconds of work that is waiting for each cluster ahead of it.
  [[nodiscard]] std::optional<std::size_t> better_later(double speed,
                                                        std::span<const double> delays) const;

  /// When it should finish, in seconds from now, if it runs as in `fit`.
  [[nodiscard]] double finish(const Fit& fit) const;
};

}  // namespace braid
