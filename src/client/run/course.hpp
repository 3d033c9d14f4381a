// What a step's runner decides: it joins its nodes' fences, and ends the step on all of them when
// it fails on one. It is pure.
#pragma once

#include <deque>
#include <map>

#include "common/protocol/steps.hpp"

namespace braid {

class Course {
 public:
  explicit Course(const Grant& grant);

  /// Output and input are the runner's own business, and are passed over.
  void receive(int place, StepReport report);

  /// The call to that node has ended or failed.
  void lose(int place, const std::string& reason);

  /// Stops all tasks. Only the first cause counts.
  void stop(StepEnd cause);

  void tell_all(const StepOrder& order);

  /// Each with the place of its node.
  std::vector<std::pair<int, StepOrder>> take_orders() { return std::exchange(orders_, {}); }

  [[nodiscard]] bool is_over() const { return occupied_ == 0; }
  [[nodiscard]] bool is_stopping() const { return failure_.has_value(); }
  [[nodiscard]] StepEnd end() const { return failure_.value_or(StepEnd{}); }

 private:
  void note(const TaskEnded& ended);
  void note(int place, Fence part);
  void vacate(int place);
  [[nodiscard]] int place_of(int task) const;
  [[nodiscard]] std::string name_of(int task) const;

  std::vector<std::string> nodes_;
  std::vector<int> task_ends_;  ///< For each node, the first task of the next.
  std::vector<bool> vacated_;
  std::size_t occupied_;
  bool joined_ = false;
  std::optional<int> deserter_;  ///< A task that exited without PMIx_Finalize.

  /// By the tasks that take part, and then by node.
  std::map<std::vector<int>, std::map<int, std::deque<std::string>>> fences_;
  std::optional<StepEnd> failure_;
  std::vector<std::pair<int, StepOrder>> orders_;
};

}  // namespace braid
