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
  std::optional<Time> expected_start;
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
                       exit_code, cluster, nodes, submit, expected_start, start, end, attempts,
                       tasks, cores, memory, scratch, gpus, time_limit, cpu_seconds, max_rss))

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
  std::optional<std::string> dependency;
  std::optional<Time> begin;
  std::optional<Staging> staging;
  std::vector<StateCount> task_states;  ///< Of an array.
};
BOOST_DESCRIBE_STRUCT(JobDetail, (),
                      (directory, command, output, error, notes, dependency, begin, staging,
                       task_states))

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
  double entitlement = 0;  ///< Its part of the site's cores, if every account has work.
  double entitled_cores = 0;
  Bytes entitled_memory = 0;
  Bytes entitled_scratch = 0;
  double entitled_gpus = 0;
  std::optional<std::string> dominant_resource;  ///< Of what it holds now.
  double dominant_share = 0;
  double usage = 0;        ///< Standard core-seconds in the window.
  double usage_share = 0;  ///< Its part of all use in the window, by dominant resources.
  double fair_share = 0;   ///< What that part should be, among those that have had work.
  double distance = 0;     ///< `usage_share` less `fair_share`.
  std::int64_t running_cores = 0;
  std::int64_t pending = 0;
  double site_fairness = 1;  ///< One, less how far the users with waiting work are behind in all.
  Resources held;
};
BOOST_DESCRIBE_STRUCT(ShareView, (),
                      (account, user, weight, entitlement, entitled_cores, entitled_memory,
                       entitled_scratch, entitled_gpus, dominant_resource, dominant_share, usage,
                       usage_share, fair_share, distance, running_cores, pending, site_fairness,
                       held))

/// Why a job does not start on one cluster.
struct ClusterAnswer {
  std::string cluster;
  std::string verdict;  ///< "barred", "never", "down", "lacks", "closed", "reserved" or "fits".
  std::string explanation;
  std::optional<Resources> lacking;
  std::vector<JobId> held_by;
  std::optional<Time> expected_start;          ///< If it waited for this cluster alone.
  std::optional<std::string> would_start_now;  ///< Options that make it small enough.
};
BOOST_DESCRIBE_STRUCT(ClusterAnswer, (),
                      (cluster, verdict, explanation, lacking, held_by, expected_start,
                       would_start_now))

struct WhyView {
  std::optional<JobId> id;  ///< Nothing for a job that is only being tried out.
  State state = State::Pending;
  std::optional<std::string> reason;
  std::string explanation;
  std::optional<Time> expected_start;
  std::optional<std::string> expected_cluster;
  std::vector<ClusterAnswer> clusters;
  Time as_of;
};
BOOST_DESCRIBE_STRUCT(WhyView, (),
                      (id, state, reason, explanation, expected_start, expected_cluster, clusters,
                       as_of))

/// A time in which some nodes run no job. One with no end is a drain.
struct Closure {
  std::int64_t id = 0;
  std::vector<std::string> nodes;
  Time start;
  std::optional<Time> end;
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(Closure, (), (id, nodes, start, end, reason))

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
