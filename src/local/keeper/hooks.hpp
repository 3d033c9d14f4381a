// A cluster's prolog and epilog.
#pragma once

#include <string>

#include "common/os/process.hpp"

namespace braid {

/// Runs the shell command, if there is one, and waits for it. Fails, with the last line that it
/// printed, unless it exits 0 in time.
void run_hook(std::string_view name, const std::string& command, const Environment& environment);

}  // namespace braid
