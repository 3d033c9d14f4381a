#include "common/job/node_runs.hpp"

#include <algorithm>

namespace braid {

void NodeRuns::append(int count, int kind, const Resources& free) {
  const int first = runs_.empty() ? 0 : runs_.back().first + runs_.back().count;
  runs_.push_back({first, count, kind, free});
}

std::size_t NodeRuns::position_of(int node) const {
  return std::ranges::upper_bound(runs_, node, {}, &NodeRun::first) - runs_.begin() - 1;
}

std::size_t NodeRuns::split_at(int node) {
  const std::size_t position = position_of(node);
  NodeRun rest = runs_[position];
  const int before = node - rest.first;
  if (before == 0) return position;
  if (before < rest.count) {
    runs_[position].count = before;
    rest.first = node;
    rest.count -= before;
    runs_.insert(runs_.begin() + static_cast<std::ptrdiff_t>(position) + 1, rest);
  }
  return position + 1;
}

std::span<NodeRun> NodeRuns::isolate(int first, int count) {
  const std::size_t from = split_at(first);
  const std::size_t to = split_at(first + count);
  return std::span(runs_).subspan(from, to - from);
}

NodeRuns NodeRuns::without(std::span<const NodeSpan> barred) const {
  NodeRuns copy = *this;
  for (const auto& [first, count] : barred) {
    for (NodeRun& run : copy.isolate(first, count)) run.free.cores -= no_bound / 2;
  }
  return copy;
}

void NodeRuns::join(std::span<NodeRun> changed) {
  const std::ptrdiff_t from = changed.data() - runs_.data();
  auto kept = runs_.begin() + std::max<std::ptrdiff_t>(from - 1, 0);
  const auto stop = runs_.begin() + std::min(from + std::ssize(changed) + 1, std::ssize(runs_));
  for (auto next = kept + 1; next < stop; ++next) {
    if (next->kind == kept->kind && next->free == kept->free && next->later == kept->later) {
      kept->count += next->count;
    } else {
      *++kept = *next;
    }
  }
  runs_.erase(kept + 1, stop);
}

}  // namespace braid
