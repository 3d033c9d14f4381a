// Which of one node's cores and GPUs are taken.
#pragma once

#include <vector>

#include "common/job/attempt.hpp"

namespace braid {

class Slots {
 public:
  explicit Slots(const Resources& capacity) : cores_(capacity.cores), gpus_(capacity.gpus) {}

  /// Gives the placement the lowest cores and GPUs that are free.
  void choose(Placement& placement) const;

  void mark(const Placement& placement, bool taken);

 private:
  std::vector<bool> cores_;
  std::vector<bool> gpus_;
};

}  // namespace braid
