#include "common/job/horizon.hpp"

namespace braid {

Horizon::Horizon(const Request& request, std::vector<std::optional<Resources>> usable,
                 NodeRuns runs)
    : request_(request), usable_(std::move(usable)), runs_(std::move(runs)) {
  for (NodeRun& run : runs_) {
    run.later = run.free;
    tasks_ += tasks_on(run);
  }
}

std::int64_t Horizon::tasks_on(const NodeRun& run) const {
  const auto& capacity = usable_[run.kind];
  const int each = capacity ? tasks_within(run.later, *capacity, request_) : 0;
  return request_.most_nodes > 1 || each >= request_.tasks ? std::int64_t{each} * run.count : 0;
}

void Horizon::change(const Allocation& nodes, int free_sign, int later_sign) {
  for (const Part& part : nodes) {
    const auto changed = runs_.isolate(part.first, part.count);
    for (NodeRun& run : changed) {
      tasks_ -= tasks_on(run);
      run.free += part.each * free_sign;
      run.later += part.each * later_sign;
      tasks_ += tasks_on(run);
    }
    runs_.join(changed);
  }
}

Bookings::const_iterator Horizon::next_of(const Bookings& bookings) const {
  return through_ ? bookings.upper_bound(*through_) : bookings.begin();
}

void Horizon::pass(const Bookings::value_type& next) {
  change(next.second.nodes, 0, 1);
  through_ = next.first;
}

std::int64_t Horizon::stop_short(const Bookings& bookings) {
  std::int64_t passed = 0;
  auto next = next_of(bookings);
  for (; !has_enough() && next != bookings.end(); ++passed) pass(*next++);
  while (has_enough() && next != bookings.begin()) change((--next)->second.nodes, 0, -1);
  through_ = next == bookings.begin() ? std::nullopt : std::optional(std::prev(next)->first);
  return passed;
}

void Horizon::note(const EndOrder& order, const Allocation& nodes, int sign) {
  change(nodes, sign, through_ >= order ? 0 : sign);
}

}  // namespace braid
