// The figures of `braid shares`.
#pragma once

#include "common/protocol/views.hpp"
#include "global/core/share_tree.hpp"

namespace braid {

/// One row for each account, and for each user of one that has several, in the order of the tree.
std::vector<ShareView> share_views(const ShareTree& shares, Time now);

}  // namespace braid
