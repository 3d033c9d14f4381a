// Runs a step as if it were a command here: with this process's input, output and signals.
#pragma once

#include "common/protocol/calls.hpp"

namespace braid {

/// Calls the granted nodes through the keeper at that socket, and returns when they are all done.
/// `warnings` is a call on which the job's shepherd may ask for a signal, or nothing.
StepEnd run_step(const std::string& keeper, const Grant& grant, Step step,
                 Descriptor warnings = {});

}  // namespace braid
