#include "common/base/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr double day_seconds = 86400;
constexpr std::string_view size_letters = "kmgtp";

/// Takes a leading decimal number, and the blanks after it, off `text`.
std::optional<double> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  text = trim(text.substr(digits.size()));
  return to_number<double>(digits);
}

std::optional<double> clock_seconds(std::string_view text) {
  const auto dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = has_days ? to_number<unsigned>(text.substr(0, dash)) : 0U;
  const auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
  if (!days || fields.size() > 3) return std::nullopt;
  double seconds = *days * day_seconds;
  double unit = has_days || fields.size() == 3 ? 3600 : 60;
  for (const auto& field : fields) {
    const auto value = to_number<unsigned>(field);
    if (!value) return std::nullopt;
    seconds += *value * unit;
    unit /= 60;
  }
  return seconds;
}

std::optional<double> suffixed_seconds(std::string_view text) {
  constexpr std::string_view letters = "smhdw";
  constexpr std::array<double, 5> units{1, 60, 3600, day_seconds, 7 * day_seconds};
  double seconds = 0;
  while (!text.empty()) {
    const auto value = take_number(text);
    const auto unit = text.empty() ? std::string_view::npos : letters.find(text.front());
    if (!value || unit == std::string_view::npos) return std::nullopt;
    seconds += *value * units.at(unit);
    text = trim(text.substr(1));
  }
  return seconds;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string spelt = lower_case(trim(text));
  if (spelt == "unlimited" || spelt == "infinite") return std::nullopt;
  const bool suffixed = !spelt.empty() && spelt.back() > '9';
  const auto seconds = suffixed ? suffixed_seconds(spelt) : clock_seconds(spelt);
  if (!seconds) fail("'{}' is not a time; write 90s, 30m, 2h, 7d, H:M:S or D-H:M:S", text);
  if (*seconds > to_seconds(longest_duration))
    fail("'{}' is over ten years; write a shorter time", text);
  if (*seconds == 0) return std::nullopt;
  return std::max(from_seconds(*seconds), Duration{1});
}

Bytes parse_size(std::string_view text) {
  const std::string spelt = lower_case(trim(text));
  std::string_view unit = spelt;
  const auto value = take_number(unit);
  const auto power = size_letters.find(unit.empty() ? 'm' : unit.front());
  const std::string_view rest = unit.empty() ? unit : unit.substr(1);
  if (!value || power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
    fail("'{}' is not a size; write 512M, 1.5G or 2T", text);
  }
  const double bytes = *value * std::pow(1024.0, static_cast<double>(power + 1));
  if (bytes > max_size) fail("'{}' is over 1P; write a smaller size", text);
  return static_cast<Bytes>(std::ceil(bytes));
}

std::string format_duration(Duration span) {
  const auto s = std::max<std::int64_t>(0, std::chrono::floor<std::chrono::seconds>(span).count());
  if (s < 3600) return fmt::format("{}:{:02}", s / 60, s % 60);
  if (s < 86400) return fmt::format("{}:{:02}:{:02}", s / 3600, s / 60 % 60, s % 60);
  return fmt::format("{}-{:02}:{:02}:{:02}", s / 86400, s / 3600 % 24, s / 60 % 60, s % 60);
}

std::string format_size(Bytes size) {
  if (size < kibibyte) return size == 0 ? "0" : fmt::format("{}B", size);
  double value = static_cast<double>(size) / 1024;
  std::size_t power = 0;
  for (; value >= 1024 && power + 1 < size_letters.size(); ++power) value /= 1024;
  // Rounded down, so that a size shown as available can be asked for.
  return fmt::format("{:g}{}", std::floor(value * 10) / 10, std::string_view("KMGTP")[power]);
}

}  // namespace braid
