// A quantity over the report's time, as its mean in each of a fixed number of equal bins.
#pragma once

#include <vector>

#include "analysis/usage/sources.hpp"

namespace braid {

inline constexpr std::size_t bin_count = 240;

/// Built from rates that each hold for a while, at a cost that does not depend on how long.
class Series {
 public:
  void add(const Span& span, double from, double to, double rate);
  [[nodiscard]] std::vector<double> means() const;

 private:
  void add_from(const Span& span, double time, double rate);

  std::vector<double> partial_ = std::vector<double>(bin_count + 1);
  std::vector<double> steps_ = std::vector<double>(bin_count + 2);
};

/// Built from readings at single moments.
class Readings {
 public:
  /// One from before the span counts only if no later one is as early.
  void add(const Span& span, double time, double value);

  [[nodiscard]] bool has(std::size_t bin) const { return counts_[bin] > 0; }

  /// A bin with no reading has the last one before it, or NaN.
  [[nodiscard]] std::vector<double> means() const;

 private:
  std::vector<double> sums_ = std::vector<double>(bin_count);
  std::vector<double> counts_ = std::vector<double>(bin_count);
  std::vector<double> lasts_ = std::vector<double>(bin_count);
  double before_ = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace braid
