#include "analysis/report/series.hpp"

#include <algorithm>

namespace braid {
namespace {

double position_of(const Span& span, double time) {
  return std::clamp((time - span.from) / (span.to - span.from), 0.0, 1.0) * bin_count;
}

}  // namespace

void Series::add(const Span& span, double from, double to, double rate) {
  if (rate == 0 || !(from < to)) return;
  add_from(span, from, rate);
  add_from(span, to, -rate);
}

void Series::add_from(const Span& span, double time, double rate) {
  const double position = position_of(span, time);
  const auto bin = static_cast<std::size_t>(position);
  partial_[bin] += rate * (static_cast<double>(bin + 1) - position);
  steps_[bin + 1] += rate;
}

std::vector<double> Series::means() const {
  constexpr double rounding = 1e-6;
  std::vector<double> means(bin_count);
  double level = 0;
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    level += steps_[bin];
    means[bin] = level + partial_[bin] < rounding ? 0 : level + partial_[bin];
  }
  return means;
}

void Readings::add(const Span& span, double time, double value) {
  if (time < span.from) before_ = value;
  if (!span.holds(time)) return;
  const auto bin = std::min(static_cast<std::size_t>(position_of(span, time)), bin_count - 1);
  sums_[bin] += value;
  ++counts_[bin];
  lasts_[bin] = value;
}

std::vector<double> Readings::means() const {
  std::vector<double> means(bin_count);
  double last = before_;
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    means[bin] = has(bin) ? sums_[bin] / counts_[bin] : last;
    if (has(bin)) last = lasts_[bin];
  }
  return means;
}

}  // namespace braid
