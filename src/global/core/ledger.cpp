#include "global/core/ledger.hpp"

#include <algorithm>

namespace braid {

std::int64_t Ledger::oldest_mark(Time now) const {
  return std::max<std::int64_t>(0, mark_before(now) - marks + 1);
}

void Ledger::advance(Time now) {
  if (now <= as_of_) return;
  for (auto mark = std::max(mark_before(as_of_) + 1, oldest_mark(now)); time_of(mark) <= now;
       ++mark) {
    totals_[mark % marks] = total_at(time_of(mark));
  }
  total_ = total_at(now);
  as_of_ = now;
}

Use Ledger::total_at(Time time) const {
  if (time >= as_of_) return plus(total_, rate_, to_seconds(time - as_of_));
  time = std::max(time, time_of(oldest_mark(as_of_)));
  const std::int64_t mark = mark_before(time);
  const Time next = std::min(time_of(mark + 1), as_of_);
  const Use& before = totals_[mark % marks];
  const Use& after = next == as_of_ ? total_ : totals_[(mark + 1) % marks];
  return plus(before, plus(after, before, -1),
              to_seconds(time - time_of(mark)) / to_seconds(next - time_of(mark)));
}

void Ledger::charge(const Use& rate, Time start, Time end, Time now) {
  advance(now);
  end = std::min(end, as_of_);
  start = std::max(start, time_of(oldest_mark(as_of_)));
  if (start >= end) return;
  total_ = plus(total_, rate, to_seconds(end - start));
  for (auto mark = mark_before(as_of_); time_of(mark) > start; --mark) {
    Use& total = totals_[mark % marks];
    total = plus(total, rate, to_seconds(std::min(end, time_of(mark)) - start));
  }
}

void Ledger::open(const Use& rate, Time start, Time now) {
  charge(rate, start, never, now);
  rate_ = plus(rate_, rate);
  ++open_count_;
}

void Ledger::close(const Use& rate, Time end, Time now) {
  charge(plus({}, rate, -1), end, never, now);
  rate_ = --open_count_ == 0 ? Use{} : plus(rate_, rate, -1);  // rounding must not outlive the jobs
}

Use Ledger::used(Time since, Time now) const {
  Use use = plus(total_at(std::max(now, as_of_)), total_at(since), -1);
  for (double& amount : use) amount = std::max(amount, 0.0);
  return use;
}

}  // namespace braid
