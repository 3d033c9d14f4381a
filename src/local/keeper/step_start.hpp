// How a step starts on one of its job's nodes.
#pragma once

#include "local/keeper/job_start.hpp"

namespace braid {

/// Settles the step's command, environment, directory and cores. Fails if it names what the job
/// does not have here.
StepLaunch launch_of(Step step, const Run& run, const Submission& submission,
                     const Quarters& quarters);

}  // namespace braid
