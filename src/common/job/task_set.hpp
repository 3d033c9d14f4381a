// The indices of an array's tasks, kept as ranges so that an array is never expanded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace braid {

class TaskSet {
 public:
  static constexpr int max_tasks = 1'000'000;
  static constexpr int max_index = 100'000'000;

  TaskSet() = default;
  static TaskSet of(int index);
  static TaskSet from_ascending(const std::vector<int>& indices);

  /// Reads "0-15", "0,6,16-32" or "0-15:4".
  static TaskSet parse(std::string_view text);

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] int first() const { return ranges_.back().first; }
  [[nodiscard]] bool contains(int index) const;
  [[nodiscard]] bool intersects(const TaskSet& other) const;

  /// The form that `parse` reads.
  [[nodiscard]] std::string text() const;

  void insert(int index);
  void erase(int index);

  /// Removes the indices that `other` has too, and returns them.
  TaskSet extract(const TaskSet& other);

 private:
  struct Range {
    int first;
    int last;
    int step;
  };

  static Range parse_range(std::string_view text);
  [[nodiscard]] std::vector<int> indices() const;

  /// The position of the one range that could hold `index`, or the number of ranges.
  [[nodiscard]] std::size_t position_of(int index) const;

  /// Disjoint and descending, so that taking the first index moves nothing.
  std::vector<Range> ranges_;
  std::int64_t size_ = 0;
};

}  // namespace braid
