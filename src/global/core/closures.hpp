// Drains and maintenance windows.
#pragma once

#include <set>

#include "common/protocol/cluster.hpp"
#include "common/protocol/views.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// The nodes that these names mean. A name is a node, a range such as n[1-4], a cluster or "all".
/// Fails on any other.
std::set<std::string> nodes_named(const Layout& layout, const std::vector<std::string>& names);

struct Closures {
  std::vector<Closure> all;
  std::optional<Time> site_end;

  /// Gives it an id. A drain takes the place of any earlier one of the same nodes.
  const Closure& add(Closure closure);

  /// Ends the drains of these nodes. Returns how many were drained.
  std::size_t resume(const std::set<std::string>& nodes);

  /// Fails if there is no such window.
  void cancel(std::int64_t id);
  void forget_past(Time now);

  [[nodiscard]] SetClosures order_for(const ClusterLayout& cluster) const;

  /// Gives the nodes that are closed now their state and reason.
  void mark(std::vector<NodeView>& nodes, Time now) const;
};

}  // namespace braid
