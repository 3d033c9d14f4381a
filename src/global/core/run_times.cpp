#include "global/core/run_times.hpp"

#include <algorithm>
#include <cmath>

namespace braid {
namespace {

/// What a job with no limit is taken to run for, until its user has a history.
constexpr double unknown_run = 3600;

}  // namespace

std::array<RunTimes::Class, 3> RunTimes::classes_of(std::int64_t cores,
                                                    std::optional<double> limit) {
  constexpr int unlimited = -2;
  if (!limit) return {{{unlimited, 0}, {unlimited, any}, {unlimited, cores}}};
  const auto size = static_cast<int>(std::lround(8 * std::log2(1 + *limit)));
  return {{{any, any}, {size, any}, {size, cores}}};
}

void RunTimes::learn(const std::string& user, std::int64_t cores, std::optional<double> limit,
                     double run) {
  if (limit) part_of_limit_ = std::lerp(part_of_limit_, run / *limit, 0.002);

  // The broadest class has the most jobs, so it forgets more slowly.
  auto& habits = habits_[user];
  double kept = 0.95;
  for (const Class& each : classes_of(cores, limit)) {
    Habit& habit = habits[each];
    habit = {(habit.weight * kept) + 1,
             (habit.part_of_limit * kept) + (run / limit.value_or(unknown_run)),
             (habit.inverse * kept) + (1 / std::max(run, shortest_run))};
    kept = 0.8;
  }
}

Expectation RunTimes::expect(const std::string& user, std::int64_t cores,
                             std::optional<double> limit) const {
  const double scale = limit.value_or(unknown_run);
  Expectation expected{scale, 1 / std::max(scale, shortest_run), limit.has_value()};
  const auto habits = habits_.find(user);
  if (habits == habits_.end()) return expected;

  // What the broader class expects counts as one more job of the narrower one.
  for (const Class& each : classes_of(cores, limit)) {
    const auto found = habits->second.find(each);
    if (found == habits->second.end()) break;
    const auto& [weight, part_of_limit, inverse] = found->second;
    expected = {(expected.run + (part_of_limit * scale)) / (weight + 1),
                (expected.inverse + inverse) / (weight + 1), true};
  }
  if (limit) expected.run = std::min(expected.run, *limit);
  expected.inverse = std::max(expected.inverse, 1 / std::max(expected.run, shortest_run));
  return expected;
}

}  // namespace braid
