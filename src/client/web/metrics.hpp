// The site as Prometheus reads it.
#pragma once

#include "common/protocol/views.hpp"

namespace braid {

std::string metrics_text(const std::vector<ClusterView>& clusters,
                         const std::vector<NodeView>& nodes, const std::vector<ShareView>& shares);

}  // namespace braid
