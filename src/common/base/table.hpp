// Tables for people.
#pragma once

#include <string>
#include <vector>

namespace braid {

class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings);

  /// An empty cell shows as a dash. Control characters are spelt out.
  void add(std::vector<std::string> cells);

  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> to_right_;
  std::vector<std::vector<std::string>> rows_;
};

/// Seconds as hours, with enough digits that a short run does not show as zero.
std::string format_hours(double seconds);

}  // namespace braid
