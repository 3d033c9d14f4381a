#include "local/core/lines.hpp"

#include "common/base/units.hpp"

namespace braid {

std::string Lines::add(std::string_view bytes) {
  held_.append(bytes);
  const std::size_t whole = held_.rfind('\n') + 1;
  return take(held_.size() - whole > 64 * kibibyte ? held_.size() : whole);
}

std::string Lines::take(std::size_t size) {
  std::string text;
  for (std::string_view rest = std::string_view(held_).substr(0, size); !rest.empty();) {
    const std::string_view line =
        label_.empty() ? rest : rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    if (at_line_start_) text += label_;
    text += line;
    at_line_start_ = line.ends_with('\n');
    rest.remove_prefix(line.size());
  }
  held_.erase(0, size);
  return text;
}

}  // namespace braid
