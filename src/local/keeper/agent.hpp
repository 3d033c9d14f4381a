// What a job's own `mpirun` calls in place of ssh. It reaches the job's nodes, and no others.
#pragma once

#include <string>
#include <vector>

#include "common/job/attempt.hpp"

namespace braid {

/// Tells the job's processes how to reach their keeper, and which attempt they are.
inline constexpr const char* keeper_variable = "BRAID_KEEPER";
std::string keeper_address(std::string_view socket, const AttemptId& attempt);

/// What a job's host file calls the node at this place in its list.
std::string host_alias(const std::string& node, std::size_t place);

/// Runs the shell command on the host, through its keeper. Returns the command's exit code.
int run_agent(const std::string& host, const std::vector<std::string>& command);

}  // namespace braid
