// Paces checkpoints: asks the leaders for segments, then writes them and usage.h5 on a thread of
// its own, so that scheduling never waits for HDF5.
#pragma once

#include <future>

#include "common/os/reactor.hpp"
#include "global/root_state.hpp"
#include "global/usage/usage_file.hpp"

namespace braid {

class Checkpoints {
 public:
  /// Told why the file could not be written, or nothing if it was.
  using Waiter = std::function<void(const std::optional<std::string>&)>;

  Checkpoints(Reactor& reactor, RootState& root, Duration interval);

  /// Calls `waiter` once usage.h5 holds everything up to now.
  void refresh(Waiter waiter);

  void receive(Segment segment);
  [[nodiscard]] bool idle() const { return stage_ == Stage::Idle; }

  /// Ends the periodic checkpoints.
  void stop() { stopped_ = true; }

 private:
  enum class Stage : std::uint8_t { Idle, Gathering, Writing };

  void begin();
  void write();
  void finish(const std::optional<std::string>& error);

  Reactor& reactor_;
  RootState& root_;
  Duration interval_;
  Timer timer_;
  Stage stage_ = Stage::Idle;
  bool stopped_ = false;
  std::vector<std::string> segments_;
  std::vector<Waiter> waiting_;  ///< For the round under way.
  std::vector<Waiter> queued_;   ///< For the next.

  // The writing thread's, while there is one.
  UsageFile file_;
  std::chrono::steady_clock::time_point rest_until_;
  std::future<void> writing_;
};

}  // namespace braid
