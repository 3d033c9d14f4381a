#include "global/service/site_changes.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/slurm_allocation.hpp"

namespace braid {
namespace {

void publish_closures(RootState& root, Time now) {
  root.closures.forget_past(now);
  root.store.save(root.closures.all);
  root.send_closures();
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

void cancel_window(RootState& root, std::int64_t id, Time now) {
  root.closures.cancel(id);
  publish_closures(root, now);
}

void reload(RootState& root, const std::string& file, Time now) {
  const auto path = file.empty() ? root.site.file : std::filesystem::path(file);
  if (path.empty())
    fail("this site was started with no site file; give one with braid reload -c FILE");
  Site site = read_site_file(path);
  site.end = root.site.end;
  if (site.clusters.empty() && root.site.clusters_are_allocated) take_allocated_hosts(site);
  const auto needs_restart = [&](std::string_view what) {
    fail(
        "{} changes {}, which takes a restart, so nothing was reloaded; run braid down "
        "--keep-jobs, then braid up",
        path.string(), what);
  };
  if (site.clusters != root.site.clusters)
    needs_restart("the clusters' names, nodes, speeds or hooks");
  if (site.checkpoint_interval != root.site.checkpoint_interval) needs_restart("[usage]");
  if (site.probe_input != root.site.probe_input) needs_restart("[probe]");

  root.directory.remember_site_file(path);
  root.site = std::move(site);
  root.scheduler.set_policy(root.site.policy, [&] { root.recall_usage(now); }, now);
  root.settle();
  log_line("reloaded " + path.string());
}

}  // namespace braid
