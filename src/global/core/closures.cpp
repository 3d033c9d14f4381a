#include "global/core/closures.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "global/core/admission.hpp"

namespace braid {
namespace {

std::multimap<std::string_view, const Closure*> by_node(const std::vector<Closure>& closures) {
  std::multimap<std::string_view, const Closure*> found;
  for (const Closure& closure : closures) {
    for (const std::string& node : closure.nodes) found.emplace(node, &closure);
  }
  return found;
}

}  // namespace

std::set<std::string> nodes_named(const Layout& layout, const std::vector<std::string>& names) {
  std::set<std::string> known;
  for (const ClusterLayout& cluster : layout) {
    for (const NodeLayout& node : cluster.nodes) known.insert(node.name);
  }
  std::set<std::string> chosen;
  const auto choose = [&](const std::string& name) {
    if (name == "all") chosen = known;
    if (known.contains(name)) chosen.insert(name);
    if (name == "all" || known.contains(name)) return true;
    const auto clusters = clusters_named(layout, {name});
    for (const std::size_t cluster : clusters) {
      for (const NodeLayout& node : layout[cluster].nodes) chosen.insert(node.name);
    }
    return !clusters.empty();
  };
  for (const std::string& name : names) {
    if (choose(name)) continue;
    for (const std::string& each : expand_hosts(name)) {
      if (choose(each)) continue;
      fail(
          "there is no node or cluster '{}'; the nearest node is '{}', and braid nodes lists them "
          "all",
          each, nearest(each, {known.begin(), known.end()}));
    }
  }
  return chosen;
}

const Closure& Closures::add(Closure closure) {
  closure.id = all.empty() ? 1 : all.back().id + 1;
  if (!closure.end) resume({closure.nodes.begin(), closure.nodes.end()});
  return all.emplace_back(std::move(closure));
}

std::size_t Closures::resume(const std::set<std::string>& nodes) {
  std::size_t resumed = 0;
  for (Closure& closure : all) {
    if (closure.end) continue;
    resumed += std::erase_if(closure.nodes, [&](const auto& node) { return nodes.contains(node); });
  }
  std::erase_if(all, [](const Closure& closure) { return closure.nodes.empty(); });
  return resumed;
}

void Closures::cancel(std::int64_t id) {
  if (std::erase_if(all, [&](const Closure& each) { return each.id == id && each.end; }) == 0) {
    fail("there is no window {}; braid reserve lists them", id);
  }
}

void Closures::forget_past(Time now) {
  std::erase_if(all, [&](const Closure& closure) { return closure.end.value_or(never) <= now; });
}

SetClosures Closures::order_for(const ClusterLayout& cluster) const {
  const auto closures = by_node(all);
  SetClosures order;
  for (const NodeLayout& node : cluster.nodes) {
    auto& windows = order.windows.emplace_back();
    if (site_end) windows.push_back({.from = *site_end, .is_the_end = true});
    for (auto [next, last] = closures.equal_range(node.name); next != last; ++next) {
      const Closure& closure = *next->second;
      // Drained nodes are alike, whenever each was drained.
      windows.push_back(closure.end ? Window{closure.start, *closure.end} : Window{});
    }
  }
  return order;
}

void Closures::mark(std::vector<NodeView>& nodes, Time now) const {
  const auto closures = by_node(all);
  for (NodeView& node : nodes) {
    for (auto [next, last] = closures.equal_range(node.name); next != last; ++next) {
      const Closure& closure = *next->second;
      const bool in_force = !closure.end || (closure.start <= now && now < closure.end);
      if (!in_force || node.state == "down") continue;
      const char* drain_state = node.allocated_cores > 0 ? "draining" : "drained";
      node.state = closure.end ? "maintenance" : drain_state;
      if (!closure.reason.empty()) node.reason = closure.reason;
    }
  }
}

}  // namespace braid
