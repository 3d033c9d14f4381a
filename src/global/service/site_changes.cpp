#include "global/service/site_changes.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/limits.hpp"
#include "common/site/slurm_allocation.hpp"
#include "global/preparation.hpp"

namespace braid {
namespace {

void publish_closures(RootState& root, Time now) {
  root.closures.forget_past(now);
  root.store.save(root.closures.all);
  root.send_closures();
}

/// Fails if a node that runs a job would not be in the new site under the same name.
void check_no_job_is_disturbed(const RootState& root, const Site& site) {
  std::set<std::string> leaving;
  std::set<std::string> shrinking;
  for (const ClusterLayout& cluster : root.scheduler.layout()) {
    const auto config = std::ranges::find(site.clusters, cluster.name, &ClusterConfig::name);
    const std::vector<HostConfig> hosts =
        config == site.clusters.end() ? std::vector<HostConfig>{} : config->hosts;
    std::map<std::string, int> listed;
    for (const HostConfig& host : hosts) ++listed[host.name];
    for (std::size_t i = 0; i < cluster.nodes.size(); ++i) {
      const NodeLayout& node = cluster.nodes[i];
      const bool stays =
          node.name == node.entry
              ? listed[node.entry] == 1
              : i < hosts.size() && (hosts[i].name == node.entry || is_localhost(hosts[i].name));
      if (stays) continue;
      leaving.insert(node.name);
      shrinking.insert(cluster.name);
    }
  }
  for (const auto& [id, attempt] : root.scheduler.attempts()) {
    for (const std::string& node : split(attempt.placement.nodes, ',')) {
      if (!leaving.contains(node) && !(node.empty() && shrinking.contains(attempt.cluster)))
        continue;
      fail(
          "job {} is running on {}, which the file removes or renames, so nothing was reloaded; "
          "braid drain it, and reload once it is idle",
          number(id.job), node.empty() ? attempt.cluster : node);
    }
  }
}

}  // namespace

Closed close_nodes(RootState& root, Closure closure, Time now) {
  if (closure.reason.size() > max_name_size)
    fail("give a reason of at most {} bytes", max_name_size);
  const auto nodes = nodes_named(root.scheduler.layout(), closure.nodes);
  closure.nodes.assign(nodes.begin(), nodes.end());
  Closed closed{root.closures.add(std::move(closure))};
  publish_closures(root, now);

  for (const auto& [id, attempt] : root.scheduler.attempts()) {
    const Placement& at = attempt.placement;
    const bool is_there = std::ranges::any_of(
        split(at.nodes, ','), [&](const auto& node) { return nodes.contains(node); });
    const bool is_listed = !closed.running.empty() && closed.running.back() == id.job;
    if (is_there && !is_listed && end_of(at.start, at.time_limit) > closed.closure.start) {
      closed.running.push_back(id.job);
    }
  }
  return closed;
}

void resume_nodes(RootState& root, const std::vector<std::string>& names, Time now) {
  if (root.closures.resume(nodes_named(root.scheduler.layout(), names)) == 0) {
    fail("no node of {} is drained; braid reserve --cancel ends a maintenance window",
         join(names, " or "));
  }
  publish_closures(root, now);
}

void abandon_nodes(RootState& root, const std::vector<std::string>& names, Time now) {
  const auto named = nodes_named(root.scheduler.layout(), names);
  std::map<std::string, std::set<std::string>> still_awaited;  // by cluster
  for (const ClusterLayout& cluster : root.scheduler.layout()) {
    for (const NodeLayout& node : cluster.nodes) {
      if (named.contains(node.name) && !node.is_out_of_touch())
        fail("node {} answers, so it needs no giving up; use braid drain or braid requeue",
             node.name);
      if (!named.contains(node.name) && node.is_out_of_touch())
        still_awaited[cluster.name].insert(node.name);
    }
  }
  for (const AttemptId& id : std::set(root.scheduler.stranded())) {
    const Attempt& attempt = root.scheduler.attempts().at(id);
    const auto& awaited = still_awaited[attempt.cluster];
    const auto is_awaited = [&](const std::string& node) {
      return node.empty() ? !awaited.empty() : awaited.contains(node);
    };
    if (std::ranges::none_of(split(attempt.placement.nodes, ','), is_awaited))
      root.scheduler.give_up(id, now);
  }
  root.settle();
}

void cancel_window(RootState& root, std::int64_t id, Time now) {
  root.closures.cancel(id);
  publish_closures(root, now);
}

void reload(RootState& root, const std::string& file, Time now) {
  const auto path = file.empty() ? root.site.file : std::filesystem::path(file);
  if (path.empty())
    fail("this site was started with no site file; give one with braid reload -c FILE");
  Site site = read_site_file(path);
  if (site.sharing.has_value() != root.site.sharing.has_value())
    fail("{} adds or removes [shared], so nothing was reloaded; stop the site and start it again",
         path.string());
  const auto operators = operators_of(site);
  site.end = root.site.end;
  if (site.clusters.empty() && root.site.clusters_are_allocated) take_allocated_hosts(site);
  const bool needs_new_world = site.clusters != root.site.clusters ||
                               site.checkpoint_interval != root.site.checkpoint_interval ||
                               site.probe_input != root.site.probe_input ||
                               site.policy.failure != root.site.policy.failure;
  if (needs_new_world) {
    if (!root.is_supervised) {
      fail(
          "{} changes the clusters, [failure], [usage] or [probe], which takes a new mpirun, so "
          "nothing was reloaded; run braid down --keep-jobs, then start it again",
          path.string());
    }
    probe_problem(site);
    check_no_job_is_disturbed(root, site);
  }
  root.directory.remember_site_file(path);
  root.reloaded = {site, needs_new_world || (root.reloaded && root.reloaded->needs_new_world)};
  root.site = std::move(site);
  root.operators = operators;
  root.prices = root.store.note_prices(root.site.prices, now);
  root.scheduler.set_policy(root.site.policy, [&] { root.recall_usage(now); }, now);
  root.settle();
  log_line("reloaded " + path.string());
}

}  // namespace braid
