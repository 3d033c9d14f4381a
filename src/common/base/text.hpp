// Text that people write, and text that is shown to them.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braid {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// Splits at every `separator`, and keeps empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

/// Splits at runs of white space.
std::vector<std::string> words(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The last line that is not blank, or its last 200 bytes.
std::string last_line_of(std::string_view text);

/// A text file without its byte-order mark and with LF line ends. Fails if it is not text.
std::string plain_text(std::string bytes);

/// `text` with its control characters spelt out, so that it is safe on a terminal or in a log.
std::string printable(std::string_view text);

/// `text` as one cell of a CSV file, which a spreadsheet will not take for a formula.
std::string csv_cell(std::string_view text);

/// The candidate that the fewest edits turn `word` into. There must be at least one.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "1 node", "2 nodes".
std::string counted(std::int64_t count, std::string_view noun);

/// The number that is all of `text`.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

/// A whole number from `least` to `most`, or a failure that says so.
int parse_count(std::string_view text, int least, int most);

}  // namespace braid
