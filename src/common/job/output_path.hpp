// Where a job's output goes.
#pragma once

#include "common/job/attempt.hpp"

namespace braid {

struct OutputPaths {
  std::string output;
  std::string error;  ///< The same as `output` unless the job asked otherwise.
};

/// Fills in %x in the job's paths. It is done at submission, so a later name moves no file.
void fill_in_name(JobSpec& spec);

/// Fills in the other patterns (%% %A %a %J %j %N %n %s %t %u, padded as in %4j).
/// %N is the first of the nodes in `node`. The paths are absolute.
OutputPaths output_paths(const JobSpec& spec, std::string_view user, const AttemptId& attempt,
                         std::string_view node);

/// Fills in the same patterns in any path.
std::string expand_patterns(std::string_view pattern, const JobSpec& spec, std::string_view user,
                            const AttemptId& attempt, std::string_view node);

}  // namespace braid
