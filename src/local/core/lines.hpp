// Keeps one task's lines whole, so that they do not mingle with another's.
#pragma once

#include <string>

namespace braid {

class Lines {
 public:
  /// Each line is to start with `label`.
  explicit Lines(std::string label) : label_(std::move(label)) {}

  /// The lines that are whole by now. A very long one is let go in pieces.
  std::string add(std::string_view bytes);

  /// All that it holds, such as a prompt.
  std::string flush() { return take(held_.size()); }

  [[nodiscard]] bool is_holding() const { return !held_.empty(); }

 private:
  std::string take(std::size_t size);

  std::string label_;
  std::string held_;
  bool at_line_start_ = true;
};

}  // namespace braid
