// Runs a scenario under a policy.
#pragma once

#include <functional>
#include <memory>

#include "analysis/simulation/scenario.hpp"
#include "global/core/board.hpp"

namespace braid {

/// A job's last attempt.
struct Ran {
  Time start;
  Time end;
  std::int64_t cores = 0;
  std::size_t cluster = 0;
};

/// One entry for each of a scenario's arrivals.
using Schedule = std::vector<Ran>;

/// A policy at work. At each instant, jobs end, then jobs arrive, and then it decides.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  [[nodiscard]] virtual Time next_event() const = 0;
  virtual void move_to(Time time) = 0;
  virtual void submit(std::size_t arrival) = 0;
  virtual void decide() = 0;
};

/// Looks on while Braid's own policy is replayed.
class Witness {
 public:
  virtual ~Witness() = default;

  virtual void note_attempt(const AttemptEnded& ended) = 0;

  /// The board as it has stood since the last event, with the time of the next.
  virtual void note_board(const Board& board, Time now) = 0;
};

enum class Baseline : std::uint8_t { Fcfs, Easy, Power };

std::unique_ptr<Dispatcher> baseline_dispatcher(Baseline baseline, const Scenario& scenario,
                                                Schedule& schedule);

/// Nothing for Braid's own policy. Fails on a name that is no policy's.
std::optional<Baseline> baseline_named(std::string_view name);

/// `progress` is told now and then what part of the jobs has arrived.
Schedule replay(const Scenario& scenario, std::optional<Baseline> baseline,
                const std::function<void(double)>& progress = {}, Witness* witness = nullptr);

}  // namespace braid
