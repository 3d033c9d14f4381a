// What one account has used of each resource, and when.
#pragma once

#include <array>

#include "common/job/attempt.hpp"

namespace braid {

/// An amount of each resource, in the order of `resource_kinds`.
using Use = std::array<double, resource_kinds.size()>;

/// The same amounts, with cores as standard cores.
inline Use use_at(double speed, const Resources& amount) {
  Use use{};
  for (std::size_t i = 0; i < use.size(); ++i) {
    use[i] = static_cast<double>(amount.*resource_kinds[i].amount);
  }
  use[0] *= speed;
  return use;
}

/// a + b * times.
inline Use plus(Use a, const Use& b, double times = 1) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i] * times;
  return a;
}

/// It remembers two windows, as running totals at fixed marks in time.
class Ledger {
 public:
  explicit Ledger(Duration window) : width_(window / marks_per_window) {}

  /// Records `rate` as used from `start` to `end`, or to now if that is sooner.
  void charge(const Use& rate, Time start, Time end, Time now);

  /// Counts `rate` as in use from `start` on, until it is closed at `end`. Both may be in the past.
  void open(const Use& rate, Time start, Time now);
  void close(const Use& rate, Time end, Time now);

  /// Amounts times seconds.
  [[nodiscard]] Use used(Time since, Time now) const;
  [[nodiscard]] const Use& rate() const { return rate_; }

 private:
  static constexpr std::int64_t marks_per_window = 84;
  static constexpr std::int64_t marks = (2 * marks_per_window) + 2;

  [[nodiscard]] std::int64_t mark_before(Time time) const {
    return time.time_since_epoch() / width_;
  }
  [[nodiscard]] Time time_of(std::int64_t mark) const { return Time(width_ * mark); }
  [[nodiscard]] std::int64_t oldest_mark(Time now) const;
  [[nodiscard]] Use total_at(Time time) const;
  void advance(Time now);

  Duration width_;
  Time as_of_;
  Use total_{};
  Use rate_{};
  std::int64_t open_count_ = 0;
  std::array<Use, marks> totals_{};
};

}  // namespace braid
