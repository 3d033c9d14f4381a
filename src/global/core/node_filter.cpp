#include "global/core/node_filter.hpp"

#include <algorithm>
#include <set>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "global/core/admission.hpp"

namespace braid {
namespace {

/// "a&b|c" is a choice of lists of features, all of which a node must have.
std::vector<std::vector<std::string>> choices_in(std::string constraint) {
  std::vector<std::vector<std::string>> choices;
  std::ranges::replace(constraint, ',', '&');
  for (const auto& choice : split(lower_case(constraint), '|')) {
    auto& features = choices.emplace_back();
    for (const auto& feature : split(choice, '&')) {
      if (!trim(feature).empty()) features.emplace_back(trim(feature));
    }
  }
  return choices;
}

bool names_nodes(const JobSpec& spec) {
  return !spec.constraint.empty() || !spec.nodelist.empty() || !spec.exclude.empty();
}

bool is_filtered(const JobSpec& spec) {
  const auto& [missing, namesakes, unanswered] = spec.visibility;
  return names_nodes(spec) || !missing.empty() || !namesakes.empty() || !unanswered.empty();
}

/// Those of the clusters that cannot stand in the job's directory. Another of the same name will do
/// only if the job named it in full, and none of them sees the submitter's own.
std::set<std::size_t> blind_clusters(const Layout& layout, const std::vector<std::size_t>& clusters,
                                     const JobSpec& spec) {
  std::set<std::size_t> missing;
  std::set<std::size_t> unlike;
  if (spec.staging) return {};
  for (const std::size_t cluster : clusters) {
    const std::string& name = layout[cluster].name;
    if (std::ranges::count(spec.visibility.missing, name) +
            std::ranges::count(spec.visibility.unanswered, name) >
        0)
      missing.insert(cluster);
    if (missing.contains(cluster) || std::ranges::count(spec.visibility.namesakes, name) > 0)
      unlike.insert(cluster);
  }
  return spec.any_namesake && unlike.size() == clusters.size() ? missing : unlike;
}

void check_node_names(const Layout& layout, const JobSpec& spec) {
  std::set<std::string> nodes;
  for (const ClusterLayout& cluster : layout) {
    for (const NodeLayout& node : cluster.nodes) nodes.insert(node.name);
  }
  for (const auto* names : {&spec.nodelist, &spec.exclude}) {
    for (const std::string& name : *names) {
      if (nodes.contains(name)) continue;
      fail("there is no node '{}'; the nearest is '{}', and braid nodes lists them all", name,
           nearest(name, {nodes.begin(), nodes.end()}));
    }
  }
}

}  // namespace

Shape shape_of(const Layout& layout, const JobSpec& spec) {
  Shape shape{spec.request, clusters_named(layout, spec.clusters)};
  if (!is_filtered(spec)) return shape;

  const auto choices = choices_in(spec.constraint);
  const std::set listed(spec.nodelist.begin(), spec.nodelist.end());
  const std::set excluded(spec.exclude.begin(), spec.exclude.end());
  const auto blind = blind_clusters(layout, shape.clusters, spec);
  const auto is_allowed = [&](const NodeLayout& node) {
    const auto has = [&](const std::string& feature) {
      return std::ranges::binary_search(node.features, feature);
    };
    return (listed.empty() || listed.contains(node.name)) && !excluded.contains(node.name) &&
           std::ranges::any_of(
               choices, [&](const auto& features) { return std::ranges::all_of(features, has); });
  };
  for (const std::size_t cluster : std::exchange(shape.clusters, {})) {
    const auto& nodes = layout[cluster].nodes;
    // A cluster's lookout does not speak for its nodes on the submitter's own host.
    const auto is_at_home = [&](const NodeLayout& node) { return node.host == spec.origin; };
    const bool is_blind = blind.contains(cluster);
    if (is_blind && std::ranges::all_of(nodes, is_at_home)) continue;

    std::vector<NodeSpan> spans;
    for (int i = 0; i < std::ssize(nodes) && (is_blind || names_nodes(spec)); ++i) {
      if ((!is_blind || is_at_home(nodes[i])) && is_allowed(nodes[i])) continue;
      if (spans.empty() || spans.back().first + spans.back().count != i) spans.push_back({i, 0});
      ++spans.back().count;
    }
    if (!spans.empty() && spans.front().count == std::ssize(nodes)) continue;
    shape.clusters.push_back(cluster);
    if (!spans.empty()) shape.barred[cluster] = std::move(spans);
  }
  return shape;
}

void check_node_filter(const Layout& layout, const JobSpec& spec) {
  if (!is_filtered(spec)) return;
  if (!spec.nodelist.empty() || !spec.exclude.empty()) check_node_names(layout, spec);
  if (!shape_of(layout, spec).clusters.empty()) return;
  JobSpec anywhere = spec;
  anywhere.visibility.unanswered = {};
  if (!shape_of(layout, anywhere).clusters.empty()) {
    fail(
        "cluster {} does not answer, so it is not known to see {}; try again when it is up, or "
        "stage the job",
        join(spec.visibility.unanswered, " and "), spec.directory);
  }
  anywhere.visibility = {};
  if (!shape_of(layout, anywhere).clusters.empty()) {
    fail(
        "no cluster that this job may use sees {} as host {} does; carry its files with --stage-in "
        "and --stage-out, give --stage if it has none, or name a directory there with -D",
        spec.directory, spec.origin);
  }

  std::set<std::string> features;
  for (const ClusterLayout& cluster : layout) {
    for (const NodeLayout& node : cluster.nodes)
      features.insert(node.features.begin(), node.features.end());
  }
  for (const auto& choice : choices_in(spec.constraint)) {
    for (const std::string& feature : choice) {
      if (features.contains(feature)) continue;
      fail("no node has the feature '{}'; braid nodes --json lists those that they have", feature);
    }
  }
  fail("no node meets all of the job's -C, -w, -x and -M; drop one of them");
}

}  // namespace braid
