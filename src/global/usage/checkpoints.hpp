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
  struct Result {
    std::optional<std::string> error;
    std::vector<std::string> damaged;  ///< The segments that usage.h5 lacks.
    std::string image;                 ///< Of an excerpt.
  };

  using Waiter = std::function<void(const Result&)>;

  Checkpoints(Reactor& reactor, RootState& root, Duration interval);

  /// Calls `waiter` once usage.h5 holds everything up to now.
  void refresh(Waiter waiter);

  /// Refreshes, and then copies the site's state into a new directory.
  void back_up(const std::filesystem::path& directory, Waiter waiter);

  /// Refreshes, and then copies the rows of /jobs that the caller may see.
  void excerpt(const Caller& caller, Waiter waiter);

  void receive(Segment segment);
  [[nodiscard]] bool idle() const { return stage_ == Stage::Idle; }

  /// Ends the periodic checkpoints.
  void stop() { stopped_ = true; }

 private:
  enum class Stage : std::uint8_t { Idle, Gathering, Writing };

  /// Someone who waits for a round, and what the writing thread is then to do for them.
  struct Order {
    Waiter waiter;
    std::string purpose;  ///< As in "cannot ...".
    std::function<void(Result&)> errand;
    Result result;
  };

  void add(Order order);
  void begin();
  void write();
  void work(const UsageSnapshot& snapshot);
  void copy_to(const std::filesystem::path& directory) const;
  void finish();

  Reactor& reactor_;
  RootState& root_;
  Duration interval_;
  std::size_t leaders_;
  Timer timer_;
  Stage stage_ = Stage::Idle;
  bool stopped_ = false;
  std::vector<std::string> segments_;
  std::vector<Order> queued_;  ///< For the next round.

  // The writing thread's, while there is one.
  std::vector<Order> waiting_;
  UsageFile file_;
  std::chrono::steady_clock::time_point rest_until_;
  std::future<void> writing_;
};

}  // namespace braid
