#pragma once

#include "common/job/job.hpp"

namespace braid {

/// Adds what a job takes from its submitter: the host, the directory, the environment and the
/// umask.
Submission submission_from_here(JobSpec spec, std::string script,
                                std::string_view exported = "ALL");

}  // namespace braid
