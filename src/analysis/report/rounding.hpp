// Numbers as the page gets them: no longer than it can show.
#pragma once

#include <cmath>

#include "analysis/usage/sums.hpp"
#include "common/protocol/json.hpp"

namespace braid {

inline double rounded(double value, double steps_in_one = 1000) {
  return std::round(value * steps_in_one) / steps_in_one;
}

/// Each part over its whole, or null where the whole is nothing.
inline Json fractions(const std::vector<double>& parts, const std::vector<double>& wholes) {
  Json list = Json::array();
  for (std::size_t i = 0; i < parts.size(); ++i)
    list.push_back(rounded(Sums::ratio(parts[i], wholes[i])));
  return list;
}

inline Json fractions(const std::vector<double>& values) {
  return fractions(values, std::vector<double>(values.size(), 1));
}

}  // namespace braid
