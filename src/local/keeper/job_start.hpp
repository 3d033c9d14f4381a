// How a job starts: its command line, its environment and its output files.
#pragma once

#include <functional>

#include "common/os/process.hpp"
#include "common/protocol/cluster.hpp"

namespace braid {

/// What the job has on this node, beside its `Run`.
struct Quarters {
  std::string scratch;
  std::string host_file;
  std::string job_socket;
  std::string directory;  ///< Where it works.
};

/// The job's nodes and their tasks, as an Open MPI host file.
std::string host_list(const Launch& launch);

/// Keeps a plain `mpirun` inside the allocation.
void confine_mpirun(Environment& environment, const Run& run);

/// The submitter's environment, with what Braid tells the job and its `mpirun`.
Environment job_environment(const Run& run, const Submission& submission, const Quarters& quarters);

/// Sets the variables that differ from one of the job's nodes to the next.
void localize(Environment& environment, const Run& run, const Quarters& quarters);

/// For a prolog or an epilog. Nothing that the job's owner set is in it, and its TMPDIR is not the
/// job's, so no job can make one fail.
Environment hook_environment(const Run& run, const Submission& submission,
                             const Quarters& quarters);

/// The job's command, behind the cluster's own set-up if that is a command.
std::vector<std::string> after_set_up(const Hooks& hooks, std::vector<std::string> command);

/// Runs the copy of a script through the interpreter that its first line names, as the kernel
/// would. The copy is never executed itself, since scratch space is often mounted noexec.
std::vector<std::string> script_arguments(const Submission& submission, const std::string& copy);

struct OutputFiles {
  Descriptor output;
  Descriptor error;
};

/// Opens the job's files with `open`. A file is to be kept if an earlier attempt or another task of
/// the array may have written to it, and otherwise emptied first.
OutputFiles outputs_of(const Launch& launch, const Submission& submission,
                       const std::function<Descriptor(const std::string& path, bool keep)>& open);

}  // namespace braid
