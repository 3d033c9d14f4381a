// What the root shows to clients. The field names are the keys of `--json`.
#pragma once

#include "common/job/job.hpp"

namespace braid {

/// A single job, one task of an array, or several of its tasks.
struct JobView {
  JobId id{};
  std::optional<int> array_task_id;
  std::optional<std::string> array_tasks;
  std::string name;
  std::string user;
  std::string account;
  State state = State::Pending;
  std::optional<std::string> reason;
  std::optional<int> exit_code;
  std::optional<std::string> cluster;
  std::optional<std::vector<std::string>> nodes;
  Time submit;
  std::optional<Time> start;
  std::optional<Time> end;
  int attempts = 0;
  int tasks = 1;
  std::int64_t cores = 1;
  std::optional<Bytes> memory;
  std::optional<Bytes> scratch;
  std::int64_t gpus = 0;
  std::optional<Duration> time_limit;
  std::optional<double> cpu_seconds;
  std::optional<Bytes> max_rss;

  [[nodiscard]] JobRef ref() const {
    return {id, array_task_id ? std::to_string(*array_task_id) : array_tasks.value_or("")};
  }
};
BOOST_DESCRIBE_STRUCT(JobView, (),
                      (id, array_task_id, array_tasks, name, user, account, state, reason,
                       exit_code, cluster, nodes, submit, start, end, attempts, tasks, cores,
                       memory, scratch, gpus, time_limit, cpu_seconds, max_rss))

struct StateCount {
  State state = State::Pending;
  std::int64_t tasks = 0;
};
BOOST_DESCRIBE_STRUCT(StateCount, (), (state, tasks))

/// What `show` adds to a job's view.
struct JobDetail {
  std::string directory;
  std::vector<std::string> command;
  std::optional<std::string> output;
  std::optional<std::string> error;
  std::vector<std::string> notes;
  std::vector<StateCount> task_states;  ///< Of an array.
};
BOOST_DESCRIBE_STRUCT(JobDetail, (), (directory, command, output, error, notes, task_states))

struct NodeView {
  std::string name;
  std::string cluster;
  std::string host;
  int rank = 0;
  int pid = 0;
  std::string state;
  std::optional<std::string> reason;
  std::int64_t cores = 0;
  std::int64_t allocated_cores = 0;
  Bytes memory = 0;
  Bytes allocated_memory = 0;
  Bytes scratch = 0;
  std::int64_t gpus = 0;
  std::optional<double> speed;
  std::optional<double> gflops_per_core;  ///< As last measured.
  bool slow = false;
  std::optional<std::string> kernel;
  std::string model;
  std::vector<std::string> flags;
};
BOOST_DESCRIBE_STRUCT(NodeView, (),
                      (name, cluster, host, rank, pid, state, reason, cores, allocated_cores,
                       memory, allocated_memory, scratch, gpus, speed, gflops_per_core, slow,
                       kernel, model, flags))

struct ClusterView {
  std::string name;
  int nodes = 0;
  std::int64_t cores = 0;
  std::int64_t allocated_cores = 0;
  Bytes memory = 0;
  std::int64_t gpus = 0;
  double gflops = 0;
  double speed = 0;
  std::string rating;  ///< "measured" or "declared".
};
BOOST_DESCRIBE_STRUCT(ClusterView, (),
                      (name, nodes, cores, allocated_cores, memory, gpus, gflops, speed, rating))

struct ShareView {
  std::string account;
  std::optional<std::string> user;  ///< Set where the row is one user's use of the account.
  double weight = 1;
  double entitlement = 0;  ///< Its part of the site, by the weights.
  double usage = 0;        ///< Standard core-seconds in the window.
  double usage_share = 0;  ///< Its part of all usage in the window.
  double dominant_share = 0;
  std::int64_t running_cores = 0;
  std::int64_t pending = 0;
};
BOOST_DESCRIBE_STRUCT(ShareView, (),
                      (account, user, weight, entitlement, usage, usage_share, dominant_share,
                       running_cores, pending))

struct ProbeView {
  std::string node;
  std::string cluster;
  std::string status;  ///< "ok", "slow", "busy" or "failed".
  std::optional<std::string> reason;
  std::optional<int> n;
  std::optional<int> nb;
  std::optional<int> p;
  std::optional<int> q;
  std::optional<int> cores;
  std::optional<double> gflops;
  std::optional<double> residual;
  std::optional<double> speed;
};
BOOST_DESCRIBE_STRUCT(ProbeView, (),
                      (node, cluster, status, reason, n, nb, p, q, cores, gflops, residual, speed))

}  // namespace braid
