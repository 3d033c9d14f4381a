// One account's standard core-seconds over a sliding window.
#pragma once

#include <array>

#include "common/base/units.hpp"

namespace braid {

class Ledger {
 public:
  explicit Ledger(Duration window) : width_(window / slices) {}

  /// Records `standard_cores` as used from `start` to `end`.
  void charge(double standard_cores, Time start, Time end, Time now);

  /// Counts `standard_cores` as in use from `start` on, until they are closed at `end`.
  /// Both times may be in the past.
  void open(double standard_cores, Time start, Time now);
  void close(double standard_cores, Time end, Time now);

  double used(Time now);
  [[nodiscard]] double rate() const { return rate_; }

 private:
  static constexpr std::int64_t slices = 168;

  [[nodiscard]] std::int64_t slice_at(Time time) const { return time.time_since_epoch() / width_; }
  double& slice(std::int64_t index) { return ring_.at(index % std::ssize(ring_)); }
  void advance(Time now);
  void spread(double standard_cores, Time start, Time end);

  Duration width_;
  std::array<double, slices + 1> ring_{};  ///< The window starts and ends inside a slice.
  double total_ = 0;
  double rate_ = 0;
  std::int64_t open_count_ = 0;
  Time as_of_;
};

}  // namespace braid
