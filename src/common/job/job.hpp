// A job as it is submitted, and the states that it goes through.
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/job/resources.hpp"

namespace braid {

enum class JobId : std::int64_t {};

inline std::int64_t number(JobId id) { return static_cast<std::int64_t>(id); }

/// `Requeued` and `Preempted` end an attempt and never a job.
enum class State : std::uint8_t {
  Pending,
  Running,
  Completed,
  Failed,
  Cancelled,
  Timeout,
  OutOfMemory,
  NodeFail,
  Requeued,
  Preempted,
};

/// Slurm's word for a state, which is also how it is stored.
std::string_view name_of(State state);
State state_named(std::string_view name);

inline bool has_ended(State state) { return state != State::Pending && state != State::Running; }

/// Whether an attempt has come to its own end, and was not interrupted.
inline bool ends_its_run(State state) {
  return has_ended(state) && state != State::NodeFail && state != State::Requeued &&
         state != State::Preempted;
}

/// What a job asks for. Memory and scratch that it leaves out are its cores' part of the node.
struct Request {
  int tasks = 1;
  int cores_per_task = 1;
  int least_nodes = 1;
  int most_nodes = 1;
  std::optional<int> tasks_per_node;     ///< At most.
  std::optional<Bytes> memory;           ///< On each node. Zero is all of the node's.
  std::optional<Bytes> memory_per_core;  ///< In place of `memory`.
  std::optional<Bytes> scratch;          ///< On each node, as are the GPUs.
  int gpus = 0;
  bool exclusive = false;
  std::optional<Duration> time_limit;

  [[nodiscard]] std::int64_t cores() const { return std::int64_t{tasks} * cores_per_task; }
  auto operator<=>(const Request&) const = default;
};
BOOST_DESCRIBE_STRUCT(Request, (),
                      (tasks, cores_per_task, least_nodes, most_nodes, tasks_per_node, memory,
                       memory_per_core, scratch, gpus, exclusive, time_limit))

/// What so many of the request's tasks hold on a node of this capacity. On a `diskless` one, the
/// scratch space that they name takes memory too.
Resources need_on(const Resources& capacity, const Request& request, int tasks,
                  bool diskless = false);

/// A signal that tells a job that its time limit is near.
struct Warning {
  int signal = 0;
  Duration before = std::chrono::minutes{1};
  bool script_only = false;  ///< Otherwise it goes to the programs that the script runs.
};
BOOST_DESCRIBE_STRUCT(Warning, (), (signal, before, script_only))

struct MailRequest {
  std::string user;  ///< Empty for the submitter.
  bool on_begin = false;
  bool on_end = false;
  bool on_fail = false;

  bool operator==(const MailRequest&) const = default;
};
BOOST_DESCRIBE_STRUCT(MailRequest, (), (user, on_begin, on_end, on_fail))

/// A job that works in a folder of its own on its nodes. The paths may hold wildcards and an output
/// name's patterns.
struct Staging {
  std::vector<std::string> in;
  std::vector<std::string> out;
};
BOOST_DESCRIBE_STRUCT(Staging, (), (in, out))

/// Which clusters do not see a job's directory as its submitter does.
struct Visibility {
  std::vector<std::string> missing;
  std::vector<std::string> namesakes;  ///< They have another directory at that path.
  std::vector<std::string> unanswered;
};
BOOST_DESCRIBE_STRUCT(Visibility, (), (missing, namesakes, unanswered))

/// The store keeps this by field name: add fields freely, but never rename one.
struct JobSpec {
  std::string name;
  std::string account;
  Request request;
  std::vector<std::string> clusters;  ///< Empty allows all.
  std::string array;                  ///< A `TaskSet`'s text; empty for a single job.
  int throttle = 0;                   ///< The most tasks that run at once; zero for any number.
  bool requeue = true;
  bool preemptible = false;
  std::string constraint;
  std::vector<std::string> nodelist;  ///< Empty allows all.
  std::vector<std::string> exclude;
  std::string dependency;
  std::optional<Time> begin;
  bool held = false;
  std::optional<Warning> warning;
  MailRequest mail;
  bool each_line = false;  ///< Whether task n runs line n of the script.
  std::string origin;      ///< The host from which it was submitted.
  std::string caller;      ///< The socket there of the `braid run` that waits for it, if one does.
  std::string directory;
  Visibility visibility;
  std::optional<Staging> staging;
  std::vector<std::string> command;  ///< With a script, its path and its arguments.
  std::string output;                ///< A pattern; empty for the default.
  std::string error;                 ///< A pattern; empty to join the output.
  int umask = 022;
  bool any_namesake = false;  ///< The directory was named in full, and so may be a cluster's own.
  bool terminal = false;      ///< Its `braid run` runs a shell, which leaves the cores to steps.
  std::vector<std::string> notes;  ///< Options that are recorded and change nothing.
  bool held_by_operator = false;   ///< Then only an operator can release it.
};
BOOST_DESCRIBE_STRUCT(JobSpec, (),
                      (name, account, request, clusters, array, throttle, requeue, preemptible,
                       constraint, nodelist, exclude, dependency, begin, held, warning, mail,
                       each_line, origin, caller, terminal, directory, any_namesake, visibility,
                       staging, command, output, error, umask, notes, held_by_operator))

/// All that a node needs to run a job.
struct Submission {
  JobSpec spec;
  std::string user;         ///< Set by the root, from the connection.
  std::string script;       ///< Empty when the job is a command.
  std::string environment;  ///< NAME=value entries, each ended by a NUL.
  std::string signature;    ///< On a shared site, its owner's credential for its digest.
  std::string line_proof;   ///< There too, what ties an --each-line task's command to that digest.
};

/// A job, or some tasks of an array: "12", "12_3", "12_[3-9]".
struct JobRef {
  JobId job{};
  std::string tasks;  ///< A `TaskSet`'s text; empty for the whole job.
};

JobRef parse_job_ref(std::string_view text);
std::string text_of(const JobRef& ref);

/// "job 7", or "jobs 1, 2, 3, 4, 5 and 20 more".
std::string jobs_text(const std::vector<JobId>& jobs);

}  // namespace braid
