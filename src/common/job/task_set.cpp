#include "common/job/task_set.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {

TaskSet TaskSet::of(int index) { return from_ascending({index}); }

TaskSet::Range TaskSet::parse_range(std::string_view text) {
  const auto stepped = split(text, ':');
  const auto ends = split(stepped.front(), '-');
  if (stepped.size() > 2 || ends.size() > 2 || ends.front().empty() || ends.back().empty()) {
    fail("'{}' is not a range of tasks; write 0-15, 0,6,16-32 or 0-15:4", text);
  }
  const int first = parse_count(ends.front(), 0, max_index);
  const int last = parse_count(ends.back(), first, max_index);
  const int step = stepped.size() == 2 ? parse_count(stepped.back(), 1, max_index) : 1;
  return {first, last - ((last - first) % step), step};
}

TaskSet TaskSet::parse(std::string_view text) {
  TaskSet listed;
  for (const auto& piece : split(text, ',')) {
    const Range range = listed.ranges_.emplace_back(parse_range(piece));
    listed.size_ += ((range.last - range.first) / range.step) + 1;
    if (listed.size_ > max_tasks) fail("an array has at most {} tasks; split it", max_tasks);
  }
  if (listed.ranges_.size() == 1) return listed;
  auto all = listed.indices();
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return from_ascending(all);
}

TaskSet TaskSet::from_ascending(const std::vector<int>& indices) {
  TaskSet set;
  for (std::size_t from = 0, to = 0; from < indices.size(); from = ++to) {
    const int step = from + 1 < indices.size() ? indices[from + 1] - indices[from] : 1;
    while (to + 1 < indices.size() && indices[to + 1] - indices[to] == step) ++to;
    if (step > 1 && to == from + 1) to = from;  // "1,5" reads better than "1-5:4"
    set.ranges_.push_back({indices[from], indices[to], step});
  }
  std::ranges::reverse(set.ranges_);
  set.size_ = std::ssize(indices);
  return set;
}

std::vector<int> TaskSet::indices() const {
  std::vector<int> all;
  for (const Range& range : std::views::reverse(ranges_)) {
    for (int index = range.first; index <= range.last; index += range.step) all.push_back(index);
  }
  return all;
}

std::size_t TaskSet::position_of(int index) const {
  return std::ranges::lower_bound(ranges_, index, std::greater{}, &Range::first) - ranges_.begin();
}

bool TaskSet::contains(int index) const {
  const auto position = position_of(index);
  if (position == ranges_.size()) return false;
  const Range& range = ranges_[position];
  return index <= range.last && (index - range.first) % range.step == 0;
}

bool TaskSet::intersects(const TaskSet& other) const {
  // From the top, because tasks start from the bottom.
  return std::ranges::any_of(other.ranges_, [&](const Range& range) {
    for (int index = range.last; !empty() && index >= std::max(range.first, first());
         index -= range.step) {
      if (contains(index)) return true;
    }
    return false;
  });
}

std::string TaskSet::text() const {
  std::vector<std::string> pieces;
  for (const auto& [first, last, step] : std::views::reverse(ranges_)) {
    std::string& piece = pieces.emplace_back(std::to_string(first));
    if (last > first) piece += fmt::format("-{}", last);
    if (last > first && step > 1) piece += fmt::format(":{}", step);
  }
  return join(pieces, ",");
}

void TaskSet::insert(int index) {
  if (contains(index)) return;
  auto position = ranges_.begin() + static_cast<std::ptrdiff_t>(position_of(index));
  if (position != ranges_.end() && index < position->last) {  // between two of its steps
    const Range whole = *position;
    position->last = index - ((index - whole.first) % whole.step);
    position = ranges_.insert(position, {position->last + whole.step, whole.last, whole.step}) + 1;
  }
  ranges_.insert(position, {index, index, 1});
  ++size_;
}

void TaskSet::erase(int index) {
  if (!contains(index)) return;
  auto position = ranges_.begin() + static_cast<std::ptrdiff_t>(position_of(index));
  const auto [first, last, step] = *position;
  position = ranges_.erase(position);
  if (index > first) position = ranges_.insert(position, {first, index - step, step});
  if (index < last) ranges_.insert(position, {index + step, last, step});
  --size_;
}

TaskSet TaskSet::extract(const TaskSet& other) {
  std::vector<int> taken = other.indices();
  std::erase_if(taken, [&](int index) { return !contains(index); });
  for (const int index : taken) erase(index);
  return from_ascending(taken);
}

}  // namespace braid
