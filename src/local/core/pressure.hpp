// Which job must go when a node runs short of memory or scratch.
//
// A job that named no amount may use more than its plan while there is room.
#pragma once

#include <map>

#include "common/protocol/cluster.hpp"

namespace braid {

class Pressure {
 public:
  /// A node is short once its jobs use this part of what it has.
  static constexpr double short_part = 0.95;

  explicit Pressure(const Resources& capacity) : capacity_(capacity) {}

  void add(const AttemptId& attempt, const Resources& plan) { jobs_[attempt] = {plan}; }
  void remove(const AttemptId& attempt) { jobs_.erase(attempt); }

  /// If the node is now short, the order that stops the job furthest over its plan.
  std::optional<Stop> note(const Progress& progress);

 private:
  struct Tenant {
    Resources plan;
    Resources used;
  };

  Resources capacity_;
  std::map<AttemptId, Tenant> jobs_;  ///< Without those that have been stopped.
};

}  // namespace braid
