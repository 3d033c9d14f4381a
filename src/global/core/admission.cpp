#include "global/core/admission.hpp"

#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

bool answers_to(const ClusterLayout& cluster, const std::string& name) {
  return cluster.name == name || std::ranges::count(cluster.aliases, name) > 0;
}

/// The first resource of which `need` has more than `room`, or null.
const ResourceKind* lacking(const Resources& need, const Resources& room) {
  const auto* kind = std::ranges::find_if(resource_kinds, [&](const ResourceKind& each) {
    return need.*each.amount > room.*each.amount;
  });
  return kind == resource_kinds.end() ? nullptr : kind;
}

[[noreturn]] void refuse_size(const std::set<Resources>& capacities, const JobSpec& spec) {
  const Request& request = spec.request;
  const Resources asked{request.cores(), request.memory.value_or(0), request.scratch.value_or(0),
                        request.gpus};
  const std::string where = spec.clusters.empty() ? "" : " of " + join(spec.clusters, " or ");
  // Narrows the nodes one resource at a time, to name the one that rules the last of them out.
  std::vector<Resources> left(capacities.begin(), capacities.end());
  std::vector<std::string> met;
  for (const auto& kind : resource_kinds) {
    const std::int64_t most = std::ranges::max(left, {}, kind.amount).*kind.amount;
    if (asked.*kind.amount > most) {
      fail(
          "no node{} can ever fit this job: it needs {} on one node, and the most{} is {}; "
          "ask for less{}",
          where, describe(kind, asked.*kind.amount),
          met.empty() ? "" : " beside " + join(met, " and "), describe(kind, most),
          where.empty() ? "" : ", or allow other clusters");
    }
    const auto too_small = [&](const Resources& node) {
      return node.*kind.amount < asked.*kind.amount;
    };
    if (std::erase_if(left, too_small) > 0) met.push_back(describe(kind, asked.*kind.amount));
  }
  fail("no node{} can ever fit this job; ask for less", where);
}

}  // namespace

std::vector<std::size_t> clusters_named(const Layout& layout,
                                        const std::vector<std::string>& names) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < layout.size(); ++i) {
    const auto names_it = [&](const std::string& name) { return answers_to(layout[i], name); };
    if (names.empty() || std::ranges::any_of(names, names_it)) chosen.push_back(i);
  }
  return chosen;
}

void check_cluster_names(const Layout& layout, const std::vector<std::string>& names) {
  for (const auto& name : names) {
    if (!clusters_named(layout, {name}).empty()) continue;
    std::vector<std::string> known;
    for (const auto& cluster : layout) known.push_back(cluster.name);
    fail("there is no cluster '{}'; the nearest is '{}', and braid clusters lists them all", name,
         nearest(name, known));
  }
}

void admit(const Layout& layout, const JobSpec& spec, const Resources& ceiling) {
  check_cluster_names(layout, spec.clusters);
  std::set<Resources> capacities;
  std::optional<Resources> over_ceiling;
  for (const std::size_t cluster : clusters_named(layout, spec.clusters)) {
    for (const auto& node : layout[cluster].nodes) {
      const Resources need = need_on(node.capacity, spec.request);
      if (within(need, node.capacity) && within(need, ceiling)) return;
      if (within(need, node.capacity)) over_ceiling = need;
      capacities.insert(node.capacity);
    }
  }
  if (!over_ceiling) refuse_size(capacities, spec);
  const ResourceKind& kind = *lacking(*over_ceiling, ceiling);
  fail(
      "this job needs {}, and account '{}' may hold at most {}; ask for less, or use another "
      "account",
      describe(kind, *over_ceiling.*kind.amount), spec.account,
      describe(kind, ceiling.*kind.amount));
}

}  // namespace braid
