// A shepherd runs one attempt at a time for the keeper.
//
// It is a subreaper, so all of an attempt's processes stay below it and nothing else does. It also
// makes every call that can hang on a file system, so that one job cannot stall another.
#pragma once

#include "common/os/process.hpp"
#include "local/keeper/warrant.hpp"
#include "local/keeper/workspace.hpp"

namespace braid {

/// What outlasts an attempt.
struct Shepherd {
  int keeper;
  int callers;  ///< A listening socket. The keeper connects to it once for each `ToJob` order.
  std::string job_socket;            ///< Where jobs reach the keeper.
  std::filesystem::path cgroups;     ///< Empty if none are delegated.
  std::optional<Warrants> warrants;  ///< On a shared site.
  std::optional<Disguise> disguise;  ///< There, of the last job's owner, whose workspace it is.
  Workspace workspace;
  Descriptor child_signals;
  std::vector<int> all_processors = processors_of(0);
  Lease lease;
};

/// Takes the keeper's orders until its socket closes.
void run_shepherd(Shepherd& shepherd);

}  // namespace braid
