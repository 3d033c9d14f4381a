// The processes below this one. A subreaper keeps them there, whatever session they move to.
#pragma once

#include <sys/types.h>

#include <vector>

#include "common/base/units.hpp"

namespace braid {

void become_subreaper();

std::vector<pid_t> children_of(pid_t parent);
std::vector<pid_t> descendants_of(pid_t ancestor);

void signal_descendants(int signal);

/// Kills this user's processes whose environment has an entry that starts so, and all below them.
/// Returns once they are gone.
void kill_marked(std::string_view entry);

struct ProcessUse {
  double cpu_seconds = 0;  ///< Includes the children that they have reaped.
  Bytes resident = 0;
};

ProcessUse use_of(const std::vector<pid_t>& processes);

/// The resident memory that no file backs, with each shared page counted once. Nothing if the
/// kernel does not tell.
std::optional<Bytes> own_memory_of(const std::vector<pid_t>& processes);

}  // namespace braid
