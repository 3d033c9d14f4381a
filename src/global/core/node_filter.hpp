// Which nodes a job's --constraint, --nodelist, --exclude and directory leave it.
#pragma once

#include "global/core/profile.hpp"

namespace braid {

/// The job's shape on this site. Clusters in which it may use no node are left out.
Shape shape_of(const Layout& layout, const JobSpec& spec);

/// Fails on a node or a feature that the site does not have, or if the job is left no node.
void check_node_filter(const Layout& layout, const JobSpec& spec);

}  // namespace braid
