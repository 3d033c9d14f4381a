// How a job starts: its command line, its environment and its output files.
#pragma once

#include "common/os/process.hpp"
#include "common/protocol/cluster.hpp"

namespace braid {

/// The submitter's environment, with what Braid tells the job and its `mpirun`.
Environment job_environment(const Run& run, const Submission& submission,
                            const std::string& scratch, const std::string& host_file);

/// Runs the copy of a script through the interpreter that its first line names, as the kernel
/// would. The copy is never executed itself, since scratch space is often mounted noexec.
std::vector<std::string> script_arguments(const Submission& submission, const std::string& copy);

struct OutputFiles {
  Descriptor output;
  Descriptor error;
};

/// Makes missing folders. A file is emptied first, unless an earlier attempt or another task of
/// the array may have written to it.
OutputFiles open_outputs(const Launch& launch, const Submission& submission);

}  // namespace braid
