// What operators change in a running site. Each is stored, and then told to the core or the
// leaders.
#pragma once

#include "common/protocol/client.hpp"
#include "global/root_state.hpp"

namespace braid {

Closed close_nodes(RootState& root, Closure closure, Time now);
void resume_nodes(RootState& root, const std::vector<std::string>& names, Time now);
/// Gives up the attempts that are stranded on these nodes, without waiting for their leases.
void abandon_nodes(RootState& root, const std::vector<std::string>& names, Time now);

void cancel_window(RootState& root, std::int64_t id, Time now);

/// Applies the policy in `file`, or in the site's own file if that is empty. Fails, and changes
/// nothing, if the file is bad or differs in what only a restart can change.
void reload(RootState& root, const std::string& file, Time now);

}  // namespace braid
