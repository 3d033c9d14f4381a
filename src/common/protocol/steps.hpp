// Steps: commands that run as tasks inside a job's allocation.
//
// The runner gets a grant from the job's first shepherd, which lasts as long as that call. It then
// calls each granted node with a `Step`, and speaks to the `braid-step` that the shepherd starts.
#pragma once

#include <numeric>
#include <variant>

#include "common/job/attempt.hpp"
#include "common/protocol/replies.hpp"

namespace braid {

/// What is left out is as the job asked.
struct StepRequest {
  std::optional<int> tasks;
  std::optional<int> cores_per_task;
  std::optional<int> nodes;
  std::optional<int> tasks_per_node;
  std::optional<int> gpus;  ///< On each node, for this step alone. Otherwise it sees all the job's.
  std::vector<std::string> nodelist;
  std::vector<std::string> exclude;
  bool overlap = false;  ///< Whether it shares what other steps hold, and holds nothing itself.
};

/// A step's part of one node, as indices into what the job has there.
struct Berth {
  std::string node;
  int tasks = 0;
  std::vector<int> cores;  ///< Equally many for each task, in their order.
  std::optional<std::vector<int>> gpus;
};

struct Grant {
  AttemptId attempt;
  int step = 0;
  std::vector<Berth> berths;
};

using StepAnswer = std::variant<Refusal, Grant>;

/// How a step ended. A runner that made the job for it says so last, and the job ends likewise.
struct StepEnd {
  int exit_code = 0;
  std::string reason;
};

struct TerminalSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
};

struct Step {
  enum class Kind : std::uint8_t {
    Tasks,     ///< With a PMIx server.
    Terminal,  ///< One task, in which `mpirun` and further steps can be started.
    Daemon,    ///< What `mpirun` would start by ssh.
  };

  Kind kind = Kind::Tasks;
  std::vector<std::string> command;
  std::optional<std::string> environment;  ///< Nothing for the job's own.
  std::string directory;                   ///< Empty for the job's own.
  bool labelled = false;                   ///< Whether each line of output names its task.
  TerminalSize size;

  // The runner fills these in from the grant.
  int number = 0;
  std::vector<std::string> nodes;
  std::vector<int> tasks;  ///< On each of those nodes.
  int place = 0;           ///< This node's, among them.
  Berth berth;

  /// The number of tasks on the nodes before this place.
  [[nodiscard]] int first_task(std::ptrdiff_t at) const {
    return std::reduce(tasks.begin(), tasks.begin() + at);
  }
};

/// What a shepherd gives `braid-step`. The step has its environment and directory by now.
struct StepLaunch {
  Step step;
  std::string name;  ///< Of its PMIx namespace.
  std::string scratch;
  std::string topology_file;  ///< Where steps keep the node's topology for those that follow.
  std::vector<std::vector<int>> processors;  ///< For each task; none to run unbound.
};

/// For the first task. The next is sent once this is taken, and an empty one is the last.
struct Input {
  std::string bytes;
};

struct InputTaken {};

struct Output {
  bool is_error = false;
  std::string bytes;
};

struct SendSignal {
  int signal = 0;
};

/// A task has called PMIx_Init, so from now on the step's tasks depend on each other.
struct Joined {};

struct TaskEnded {
  int task = 0;
  int status = 0;
  bool finalized = false;
};

/// A task has called MPI_Abort, or could not be started.
struct Aborted {
  StepEnd end;
};

/// Towards the runner, one node's part in a PMIx fence. Back from it, all the parts together.
struct Fence {
  std::vector<int> tasks;  ///< Rising; empty for all.
  std::string data;
};

/// Asks for what a task on another node has published.
struct Fetch {
  int task = 0;
  int asker = 0;  ///< The place of its node.
};

struct Fetched {
  Fetch request;
  int status = 0;
  std::string data;
};

/// No process of the step is left on the node, and all its output has been sent.
struct Vacated {};

using StepOrder = std::variant<Input, SendSignal, TerminalSize, Fence, Fetch, Fetched>;
using StepReport =
    std::variant<Output, InputTaken, Joined, TaskEnded, Aborted, Fence, Fetch, Fetched, Vacated>;

/// Room for what a million tasks publish.
inline constexpr Bytes max_step_frame = gibibyte;

}  // namespace braid
