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

std::string misfit(const std::vector<const Offer*>& clusters, const Request& request) {
  std::vector<Resources> left;
  for (const Offer* cluster : clusters) {
    for (const NodeKind& kind : cluster->kinds()) left.push_back(kind.capacity);
  }
  const Resources asked = need_on({}, request, request.most_nodes > 1 ? 1 : request.tasks);

  // Narrows the nodes one resource at a time, to name the one that rules the last of them out.
  std::vector<std::string> met;
  for (const auto& kind : resource_kinds) {
    const std::int64_t most = std::ranges::max(left, {}, kind.amount).*kind.amount;
    if (asked.*kind.amount > most) {
      return fmt::format("it needs {} on one node, and the most{} is {}",
                         describe(kind, asked.*kind.amount),
                         met.empty() ? "" : " beside " + join(met, " and "), describe(kind, most));
    }
    const auto too_small = [&](const Resources& node) {
      return node.*kind.amount < asked.*kind.amount;
    };
    if (std::erase_if(left, too_small) > 0) met.push_back(describe(kind, asked.*kind.amount));
  }
  std::int64_t most_cores = 0;
  std::int64_t most_nodes = 0;
  for (const Offer* cluster : clusters) {
    most_cores = std::max(most_cores, cluster->free_cores());
    const NodeRun& last = *std::prev(cluster->runs().end());
    most_nodes = std::max<std::int64_t>(most_nodes, last.first + last.count);
  }
  if (request.least_nodes > most_nodes) {
    return fmt::format("it needs {} nodes in one cluster, and the most is {}", request.least_nodes,
                       most_nodes);
  }
  const auto is_diskless = [](const Offer* cluster) {
    return std::ranges::any_of(cluster->kinds(), &NodeKind::diskless);
  };
  if (request.scratch && request.cores() <= most_cores &&
      std::ranges::any_of(clusters, is_diskless)) {
    return "no node has room for all that it asks, since scratch takes memory on a diskless one";
  }
  return fmt::format("it needs {} in one cluster, and {}", counted(request.cores(), "core"),
                     request.cores() > most_cores
                         ? "the most is " + counted(most_cores, "core")
                         : "too few nodes have room for them with all else that it asks");
}

std::optional<std::string> barred_from(const ClusterState& cluster, const std::string& account,
                                       std::optional<Duration> limit) {
  if (!admits(cluster.rules, account)) {
    return fmt::format("cluster {} takes only jobs of account {}", cluster.name,
                       join(cluster.rules.accounts, " or "));
  }
  if (allows(cluster.rules, limit)) return std::nullopt;
  return fmt::format(
      "cluster {} takes only jobs with a time limit of {} or less, and this one's {}", cluster.name,
      format_duration(*cluster.rules.max_time),
      limit ? "would be " + format_duration(*limit) : "is not set");
}

void admit(std::span<const ClusterState> clusters, std::span<const Offer> built, const Shape& shape,
           const JobSpec& spec, const Resources& ceiling) {
  std::optional<Resources> over_ceiling;
  std::vector<std::string> bars;
  std::vector<const Offer*> too_small;
  for (const std::size_t cluster : shape.clusters) {
    const auto fit = built[cluster].fit(shape.on(cluster), Time{});
    if (!fit) {
      too_small.push_back(&built[cluster]);
    } else if (auto bar = barred_from(clusters[cluster], spec.account, spec.request.time_limit)) {
      bars.push_back(std::move(*bar));
    } else if (built[cluster].fit(shape.on(cluster, ceiling), Time{})) {
      return;
    } else {
      over_ceiling = total_of(fit->nodes);
    }
  }
  if (!over_ceiling && !bars.empty()) {
    fail("no cluster that fits this job will take it: {}; change its -A, -t or -M",
         join(bars, "; "));
  }
  if (!over_ceiling && !shape.barred.empty()) {
    fail(
        "the nodes that its -C, -w, -x and directory leave can never fit this job; ask for less, "
        "or allow "
        "more");
  }
  if (!over_ceiling && shape.clusters.size() < built.size() && spec.clusters.empty()) {
    fail(
        "the clusters that its -C, -w, -x and directory leave can never fit this job: {}; ask for "
        "less, or allow more",
        misfit(too_small, spec.request));
  }
  if (!over_ceiling) {
    const bool limited = !spec.clusters.empty();
    fail("no node{} can ever fit this job: {}; ask for less{}",
         limited ? " of " + join(spec.clusters, " or ") : "", misfit(too_small, spec.request),
         limited ? ", or allow other clusters" : "");
  }
  const ResourceKind& kind = *lacking(*over_ceiling, ceiling);
  fail(
      "this job needs {}, and account '{}' may hold at most {}; ask for less, or use another "
      "account",
      describe(kind, *over_ceiling.*kind.amount), spec.account,
      describe(kind, ceiling.*kind.amount));
}

}  // namespace braid
