#include "analysis/usage/calendar.hpp"

#include <array>
#include <cmath>
#include <ctime>

namespace braid {
namespace {

/// A count that rises by one with each period, in local time.
std::int64_t ordinal(std::time_t time, Calendar::Unit unit) {
  std::tm local{};
  ::localtime_r(&time, &local);
  const double days = std::floor(static_cast<double>(time + local.tm_gmtoff) / 86400);
  switch (unit) {
    case Calendar::Unit::Month: return (std::int64_t{local.tm_year} * 12) + local.tm_mon;
    case Calendar::Unit::Week: return std::llround(std::floor((days + 3) / 7));  // from a Thursday
    default: return std::llround(days);
  }
}

/// The last second of the period, going from `inside` towards `outside`. It searches, since in some
/// zones a midnight is skipped or comes twice.
std::time_t edge(std::time_t inside, std::time_t outside, Calendar::Unit unit) {
  const std::int64_t own = ordinal(inside, unit);
  while (std::abs(outside - inside) > 1) {
    const std::time_t middle = inside + ((outside - inside) / 2);
    (ordinal(middle, unit) == own ? inside : outside) = middle;
  }
  return inside;
}

std::string named(std::time_t time, const char* form) {
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), form, ::localtime_r(&time, &local));
  return text.data();
}

}  // namespace

const Period& Calendar::find(double time) {
  if (const auto known = by_end_.upper_bound(time);
      known != by_end_.end() && known->second.from <= time)
    return known->second;
  constexpr std::time_t over_a_month = std::time_t{33} * 86400;
  const auto second = static_cast<std::time_t>(std::floor(time));
  const std::time_t first = edge(second, second - over_a_month, unit_);
  const auto to = static_cast<double>(edge(second, second + over_a_month, unit_) + 1);
  return by_end_[to] = {static_cast<double>(first), to, named(first, "%F"), named(first, "%G-W%V"),
                        named(first, "%Y-%m")};
}

}  // namespace braid
