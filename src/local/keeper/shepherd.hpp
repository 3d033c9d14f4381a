// A shepherd runs one attempt at a time for the keeper.
//
// It is a subreaper, so all of an attempt's processes stay below it and nothing else does. It also
// makes every call that can hang on a file system, so that one job cannot stall another.
#pragma once

#include <string>

namespace braid {

/// Takes orders on the `keeper` socket until it closes. Jobs reach the keeper at `job_socket`.
/// Calls to a job come in on `callers`. `cgroups` is the delegated subtree, or empty.
void run_shepherd(int keeper, int callers, const std::string& job_socket,
                  const std::string& cgroups);

}  // namespace braid
