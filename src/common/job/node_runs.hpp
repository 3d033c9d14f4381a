// A cluster's nodes, as runs of consecutive ones that are alike, so that a thousand idle or full
// nodes cost as much as one.
#pragma once

#include <span>
#include <vector>

#include "common/job/job.hpp"

namespace braid {

/// Consecutive nodes of a cluster.
struct NodeSpan {
  int first = 0;
  int count = 0;

  auto operator<=>(const NodeSpan&) const = default;
};

struct NodeRun {
  int first = 0;
  int count = 0;
  int kind = 0;
  Resources free;

  // These are set only where reservations are being worked out.
  Resources later;       ///< What is free at `due`, beside what is reserved.
  Time due = never;      ///< When the reserved job is sure to have its room.
  JobId reserved_for{};  ///< Zero for none.
};

class NodeRuns {
 public:
  void append(int count, int kind, const Resources& free);

  /// The runs that hold exactly these nodes, after splitting any that reach beyond them.
  std::span<NodeRun> isolate(int first, int count);

  /// Joins the runs that have become alike among, and beside, ones that `isolate` gave.
  void join(std::span<NodeRun> changed);

  /// A copy in which these nodes never have a core free, whatever is released on them.
  [[nodiscard]] NodeRuns without(std::span<const NodeSpan> barred) const;

  [[nodiscard]] auto begin() const { return runs_.begin(); }
  [[nodiscard]] auto end() const { return runs_.end(); }
  auto begin() { return runs_.begin(); }
  auto end() { return runs_.end(); }
  [[nodiscard]] std::size_t size() const { return runs_.size(); }
  [[nodiscard]] const NodeRun& holding(int node) const { return runs_[position_of(node)]; }

 private:
  [[nodiscard]] std::size_t position_of(int node) const;

  /// Makes a run start at `node`, and returns its position.
  std::size_t split_at(int node);

  std::vector<NodeRun> runs_;
};

}  // namespace braid
