// The root's core and the leaders' cores, joined by queues and driven on a virtual clock.
//
// Only this knows how long a job will run. The cores learn of it when the job ends.
#pragma once

#include <deque>
#include <functional>

#include "global/core/scheduler.hpp"
#include "local/core/cluster.hpp"

namespace braid {

class VirtualWorld {
 public:
  /// Clusters run at their declared speeds.
  VirtualWorld(const Layout& layout, const Policy& policy, Time start);

  /// Each of the job's tasks runs for `work` standard seconds. Nothing starts until `settle`.
  void add(JobEntry entry, double work);

  /// Ends what is due, runs a pass, and delivers messages, until nothing more happens now.
  void settle();

  /// When a job next ends, or the root next wants a pass.
  [[nodiscard]] Time next_event() const;

  /// Sets the clock, and ends what is due by then.
  void move_to(Time time);

  /// Moves one message along one of the links, if it has any. False if none has.
  bool deliver_one(std::size_t choice = 0);

  /// Ends the attempt that is next due, however far off, and delivers nothing. False if none runs.
  bool end_next();

  /// Sends a leader an order that does not come from the root's core.
  void order(std::size_t cluster, RootOrder order) { down_[cluster].push_back(std::move(order)); }

  Scheduler scheduler;
  std::vector<Cluster> leaders;
  Time now;
  std::function<void(const Record&)> on_record;

 private:
  struct Running {
    std::size_t cluster = 0;
    Ended end;
  };

  void drain_root();
  void drain_leader(std::size_t cluster);
  void launch(std::size_t cluster, Launch& order);
  void stop(const Stop& order);

  std::map<JobId, double> work_;
  std::vector<std::deque<RootOrder>> down_;
  std::vector<std::deque<LeaderReport>> up_;
  std::multimap<Time, Running> running_;
};

}  // namespace braid
