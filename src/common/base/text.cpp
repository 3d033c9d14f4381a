#include "common/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "common/base/failure.hpp"

namespace braid {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

/// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      cost[i][j] = std::min({replaced, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (;;) {
    const auto end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.emplace_back(text.substr(0, text.find_first_of(blanks)));
  }
  return found;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces.begin(), pieces.end(), separator));
}

std::string last_line_of(std::string_view text) {
  text = trim(text);
  return split(text.substr(text.size() - std::min<std::size_t>(text.size(), 200)), '\n').back();
}

std::string plain_text(std::string bytes) {
  if (bytes.find('\0') != std::string::npos) {
    fail("this is binary or UTF-16, not UTF-8 text; save it as UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  const bool lone_returns_end_lines = bytes.find('\n') == std::string::npos;
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    while (c == '\n' && text.ends_with('\r')) text.pop_back();
    text += c == '\r' && lone_returns_end_lines ? '\n' : c;
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string result;
  unsigned char previous = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (previous == 0xC2 && byte >= 0x80 && byte < 0xA0) {  // a C1 control, in UTF-8
      result.pop_back();
      result += fmt::format("\\u{:04x}", byte);
    } else if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
    previous = byte;
  }
  return result;
}

std::string csv_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of("\",;\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(word.substr(0, 100));
  return std::ranges::min(candidates, {}, [&](const std::string& candidate) {
    const bool abbreviated = candidate.starts_with(wanted) || candidate.ends_with("/" + wanted);
    return abbreviated ? 1 : edit_distance(wanted, lower_case(candidate));
  });
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

int parse_count(std::string_view text, int least, int most) {
  const auto count = to_number<int>(trim(text));
  if (!count || *count < least || *count > most) {
    fail("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return *count;
}

}  // namespace braid
