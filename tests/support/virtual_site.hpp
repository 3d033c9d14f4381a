// The two cores, joined by queues and driven on a virtual clock.
#pragma once

#include <deque>

#include "global/core/scheduler.hpp"
#include "local/core/cluster.hpp"

namespace braid {

ClusterLayout cluster_of(const std::string& name, int nodes, Resources each, double speed = 1);

struct VirtualJob {
  Request request;
  Duration runs_for = std::chrono::hours{1};  ///< On a node of speed 1.
  std::string user = "u";
  std::string account;
  std::string array;
  int throttle = 0;
  std::vector<std::string> clusters;
};

class VirtualSite {
 public:
  static constexpr Time origin{std::chrono::days{20'000}};

  explicit VirtualSite(const Layout& layout, const SharePolicy& policy = {});

  /// Nothing starts until the clock is run.
  JobId submit(const VirtualJob& job);

  /// Runs until this long after the origin.
  void run_until(Duration time);
  void run_to_the_end();

  /// Moves one message along one of the links, if it has any. False if none has.
  bool deliver_one(std::size_t choice = 0);

  /// The ended attempts of a job, in the order of their ends.
  [[nodiscard]] std::vector<AttemptEnded> runs_of(JobId job) const;
  [[nodiscard]] Duration start_of(JobId job) const {
    return runs_of(job).at(0).attempt.placement.start - origin;
  }

  /// Ends the running attempt that is next due, without delivering anything. False if none runs.
  bool end_next();

  Scheduler scheduler;
  std::vector<Cluster> leaders;
  Time now = origin;
  std::vector<AttemptEnded> ended;
  std::map<JobId, State> verdicts;
  std::int64_t declined = 0;

 private:
  struct Running {
    std::size_t cluster;
    std::size_t node;
    Ended end;
  };

  void drain_root();
  void drain_leader(std::size_t cluster);

  std::map<JobId, Duration> run_times_;
  std::vector<std::deque<RootOrder>> down_;
  std::vector<std::deque<LeaderReport>> up_;
  std::vector<Running> running_;
};

}  // namespace braid
