// How long each user's jobs tend to run, learned from those that have ended.
//
// All times are in standard seconds: seconds at speed 1.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/units.hpp"

namespace braid {

/// A run shorter than this is no more urgent for it.
inline constexpr double shortest_run = 10;

/// A limit is loose if jobs tend to run for less than this part of it.
inline constexpr double loose_part = 0.8;

inline std::optional<double> standard_seconds(std::optional<Duration> span, double speed) {
  return span ? std::optional(to_seconds(*span) * speed) : std::nullopt;
}

struct Expectation {
  double run = 0;
  double inverse = 0;  ///< The mean of 1 / run, which rises with the chance of a very short one.
  bool known = false;  ///< False if there is neither a limit nor a history to go by.
};

class RunTimes {
 public:
  void learn(const std::string& user, std::int64_t cores, std::optional<double> limit, double run);
  [[nodiscard]] Expectation expect(const std::string& user, std::int64_t cores,
                                   std::optional<double> limit) const;

  /// Whether the site's jobs have, for some hundreds now, ended well before their limits.
  [[nodiscard]] bool limits_are_loose() const { return part_of_limit_ < loose_part; }

 private:
  /// Averages in which recent jobs count most.
  struct Habit {
    double weight = 0;
    double part_of_limit = 0;
    double inverse = 0;
  };

  /// A class of limit and a number of cores. `any` stands for all of either.
  using Class = std::pair<int, std::int64_t>;
  static constexpr int any = -1;

  /// From the broadest to the narrowest.
  static std::array<Class, 3> classes_of(std::int64_t cores, std::optional<double> limit);

  std::map<std::string, std::map<Class, Habit>> habits_;
  double part_of_limit_ = 1;  ///< That all users' jobs run for, as a slow average.
};

}  // namespace braid
