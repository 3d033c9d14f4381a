// Stops preemptible jobs for an account that has been short of its minimum or its share too long.
//
// A job is stopped only if a waiting one then fits, and never if that would leave its own account
// with a claim of the same kind, so two accounts cannot take turns at stopping each other.
#pragma once

#include "global/core/board.hpp"

namespace braid {

class Preemption {
 public:
  /// Call it after each pass. Returns when it must be called again at the latest.
  Time review(Board& board, Time now);

 private:
  Time reviewed_;
  std::map<std::pair<ShareId, bool>, Time> short_since_;  ///< By claim: its share, and its kind.
};

}  // namespace braid
