// The options that describe a job, whether on the command line or in its script.
#pragma once

#include "common/job/job.hpp"
#include "common/os/options.hpp"

namespace braid {

/// A job while its options are still being read. A later option overrides an earlier one.
struct JobDraft {
  JobSpec spec;
  std::optional<int> tasks;
  std::optional<int> gpus;                   ///< On all its nodes together.
  std::optional<std::pair<int, int>> nodes;  ///< The least and the most.
  std::string exported = "ALL";

  /// For a change to a job: what was not given again stays as it is in `old`.
  void keep_size_of(const JobSpec& old);

  /// Settles the options that depend on each other.
  JobSpec finish() &&;
};

/// Fails unless they divide evenly.
int gpus_on_each(int gpus, int nodes);

/// The one table of job options. They write to `draft`.
std::vector<Option> job_options(JobDraft& draft);

/// The part of that table that is about order, time, nodes and environment.
std::vector<Option> workflow_options(JobDraft& draft);

/// Applies the #SBATCH and #BRAID lines that come before the script's first command.
/// A failure names `file` and the line.
void apply_directives(std::string_view script, std::string_view file, JobDraft& draft);

}  // namespace braid
