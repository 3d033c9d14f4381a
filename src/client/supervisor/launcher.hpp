// The mpirun commands that start a site and try its hosts, and what their output means.
#pragma once

#include <functional>
#include <set>

#include "common/os/process.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

/// The hosts other than the root's.
std::set<std::string> other_hosts(const std::vector<std::string>& by_rank);

/// For several hosts, this writes their list into the run directory.
Command launcher_for(const std::vector<std::string>& by_rank, const RunDirectory& directory,
                     const std::string& supervisor_socket);

/// By host: nothing if mpirun can use it, or else why not.
using Verdicts = std::map<std::string, std::optional<std::string>>;

/// Tries each host alone, several at once. It leaves the rest untried once `is_needless`.
Verdicts try_hosts(std::set<std::string> hosts, Duration longest_wait,
                   const std::function<bool()>& is_needless);

std::string log_since(const RunDirectory& directory, off_t start);

/// Which of these hosts mpirun names for the death of a rank or of its daemon.
std::optional<std::string> host_that_died(const std::string& log,
                                          const std::set<std::string>& hosts);

/// What to say when mpirun has ended before the root served.
std::string launch_failure(const std::string& log, const RunDirectory& directory, int status);

}  // namespace braid
