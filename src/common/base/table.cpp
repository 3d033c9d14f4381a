#include "common/base/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace braid {
namespace {

std::size_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (auto& heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    if (to_right_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  for (auto& cell : cells) cell = cell.empty() ? "-" : printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(to_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters_in(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t padding = widths[i] - characters_in(row[i]);
      text.append(to_right_[i] ? padding : 0, ' ').append(row[i]);
      if (i + 1 < row.size()) text.append((to_right_[i] ? 0 : padding) + 2, ' ');
    }
    text += '\n';
  }
  return text;
}

std::string format_hours(double seconds) {
  const double hours = seconds / 3600;
  return fmt::format("{:.{}f}", hours, hours < 1 ? 4 : 2);
}

}  // namespace braid
