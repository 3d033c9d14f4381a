// Which of a job's cores and GPUs its steps hold.
#pragma once

#include "common/protocol/cluster.hpp"

namespace braid {

class StepSlots {
 public:
  StepSlots(const Launch& launch, int cores_per_task);

  /// Where the step can run now, or nothing if it must wait for others. Fails if it never can.
  [[nodiscard]] std::optional<std::vector<Berth>> find(const StepRequest& request) const;

  void mark(const std::vector<Berth>& berths, bool taken);

 private:
  struct Node {
    std::string name;
    int tasks = 0;  ///< The job's own, there.
    std::vector<bool> cores;
    std::vector<bool> gpus;
  };

  /// How many tasks each node gets; empty if they do not fit.
  [[nodiscard]] std::vector<int> spread(const StepRequest& request, bool as_if_idle) const;

  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> places_;
  int cores_per_task_;
};

}  // namespace braid
