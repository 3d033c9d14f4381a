// A step's tasks on one node: it starts them, and relays between them and the step's runner.
#pragma once

#include "common/os/files.hpp"
#include "common/protocol/steps.hpp"

namespace braid {

/// Returns when no process of the step is left here.
void run_tasks(const StepLaunch& launch, Descriptor runner);

}  // namespace braid
