#include "global/core/ledger.hpp"

#include <algorithm>
#include <utility>

namespace braid {

void Ledger::charge(double standard_cores, Time start, Time end, Time now) {
  advance(now);
  spread(standard_cores, start, end);
}

void Ledger::open(double standard_cores, Time start, Time now) {
  charge(standard_cores, start, never, now);
  rate_ += standard_cores;
  ++open_count_;
}

void Ledger::close(double standard_cores, Time end, Time now) {
  charge(-standard_cores, end, never, now);
  rate_ = --open_count_ == 0 ? 0 : rate_ - standard_cores;  // rounding must not outlive the jobs
}

double Ledger::used(Time now) {
  advance(now);
  const double expired = to_seconds(as_of_.time_since_epoch() % width_) / to_seconds(width_);
  return std::max(0.0, total_ - (slice(slice_at(as_of_) + 1) * expired));
}

void Ledger::advance(Time now) {
  if (now <= as_of_) return;
  const Time before = std::exchange(as_of_, now);
  const std::int64_t last = slice_at(now);
  for (auto index = std::max(slice_at(before) + 1, last - slices); index <= last; ++index) {
    total_ -= std::exchange(slice(index), 0);
  }
  if (rate_ != 0) spread(rate_, before, now);
}

void Ledger::spread(double standard_cores, Time start, Time end) {
  end = std::min(end, as_of_);
  start = std::max({start, Time(width_ * (slice_at(as_of_) - slices)), Time{}});
  while (start < end) {
    const Time stop = std::min(end, Time(width_ * (slice_at(start) + 1)));
    const double amount = standard_cores * to_seconds(stop - start);
    slice(slice_at(start)) += amount;
    total_ += amount;
    start = stop;
  }
}

}  // namespace braid
