// Why a job waits.
#pragma once

#include "common/protocol/views.hpp"
#include "global/core/board.hpp"

namespace braid {

/// One word, as Slurm has them, and the same as a sentence.
struct Reason {
  std::string_view word;
  std::string_view meaning;
};

Reason reason_for(const Board& board, const Job& job, Time now);

/// For a job with a task that waits: each cluster's answer, and when it should start.
WhyView explain(const Board& board, const Job& job, Time now);

}  // namespace braid
