// Starts a process of another user's, from one of root's.
#pragma once

#include "common/os/process.hpp"

namespace braid {

/// The child has that user's groups, and the limits that pam_limits gives a login.
///
/// It does not wait for the program to begin, since the user could stop the child before then. A
/// child that cannot begin says why on its standard error, and exits with 127.
pid_t spawn_as(uid_t user, const Command& command);

}  // namespace braid
