// The simulator's virtual world, with what tests need to submit to it and look into it.
#pragma once

#include "analysis/simulation/virtual_world.hpp"
#include "common/protocol/views.hpp"

namespace braid {

ClusterLayout cluster_of(const std::string& name, int nodes, Resources each, double speed = 1);

/// So many cores, each with 1G of memory and of scratch.
constexpr Resources cores(std::int64_t count) {
  return {count, count * gibibyte, count * gibibyte};
}

struct VirtualJob {
  Request request;
  Duration runs_for = std::chrono::hours{1};  ///< On a node of speed 1.
  std::string user = "u";
  std::string account;
  std::string array;
  int throttle = 0;
  std::vector<std::string> clusters;
  bool preemptible = false;
  bool requeue = true;
};

/// A job that runs right up to its limit, on as many nodes as it takes.
VirtualJob lasting(int tasks, Duration time, std::string user = "u");

class VirtualSite : public VirtualWorld {
 public:
  static constexpr Time origin{std::chrono::days{20'000}};

  explicit VirtualSite(const Layout& layout, const Policy& policy = {});

  /// Nothing starts until the clock is run.
  JobId submit(const VirtualJob& job);

  /// Runs until this long after the origin.
  void run_until(Duration time);
  void run_to_the_end();

  /// The ended attempts of a job, in the order of their ends.
  [[nodiscard]] std::vector<AttemptEnded> runs_of(JobId job) const;
  [[nodiscard]] Duration start_of(JobId job) const {
    return runs_of(job).at(0).attempt.placement.start - origin;
  }
  [[nodiscard]] const std::string& cluster_that_ran(JobId job) const;

  /// The account's row of `braid shares`.
  [[nodiscard]] ShareView share(const std::string& account) const;
  [[nodiscard]] std::int64_t held_by(const std::string& account) const {
    return share(account).running_cores;
  }
  [[nodiscard]] WhyView why(JobId job) const;

  std::vector<AttemptEnded> ended;
  std::map<JobId, State> verdicts;
  std::int64_t declined = 0;

 private:
  std::int64_t submitted_ = 0;
};

}  // namespace braid
