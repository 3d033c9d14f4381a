#include "support/virtual_site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/failure.hpp"
#include "global/core/explanation.hpp"
#include "global/core/share_report.hpp"

namespace braid {

ClusterLayout cluster_of(const std::string& name, int nodes, Resources each, double speed) {
  ClusterLayout cluster{.name = name, .declared_speed = speed};
  for (int i = 1; i <= nodes; ++i) {
    cluster.nodes.push_back({.name = fmt::format("{}-{}", name, i), .capacity = each});
  }
  return cluster;
}

VirtualJob lasting(int tasks, Duration time, std::string user) {
  return {{.tasks = tasks, .most_nodes = tasks, .time_limit = time}, time, std::move(user)};
}

VirtualSite::VirtualSite(const Layout& layout, const Policy& policy)
    : VirtualWorld(layout, policy, origin) {
  on_record = [this](const Record& record) {
    if (const auto* attempt = std::get_if<AttemptEnded>(&record)) ended.push_back(*attempt);
    if (const auto* job = std::get_if<JobEnded>(&record)) verdicts[job->job] = job->state;
    if (std::holds_alternative<AttemptWithdrawn>(record))
      invariant(++declined < 10'000, "the root and the leader come to agree");
  };
}

JobId VirtualSite::submit(const VirtualJob& job) {
  JobSpec spec{.account = job.account,
               .request = job.request,
               .clusters = job.clusters,
               .array = job.array,
               .throttle = job.throttle,
               .requeue = job.requeue,
               .preemptible = job.preemptible};
  scheduler.admit(spec, job.user);
  const JobId id{++submitted_};
  add({id, now, job.user, spec, tasks_of(spec)}, to_seconds(job.runs_for));
  return id;
}

void VirtualSite::run_until(Duration time) {
  for (settle(); now < origin + time; settle()) move_to(std::min(next_event(), origin + time));
}

void VirtualSite::run_to_the_end() {
  for (settle(); next_event() != never; settle()) move_to(next_event());
}

std::vector<AttemptEnded> VirtualSite::runs_of(JobId job) const {
  std::vector<AttemptEnded> runs;
  std::ranges::copy_if(ended, std::back_inserter(runs),
                       [&](const AttemptEnded& run) { return run.attempt.id.job == job; });
  return runs;
}

const std::string& VirtualSite::cluster_that_ran(JobId job) const {
  const auto is_its = [&](const AttemptEnded& run) { return run.attempt.id.job == job; };
  return ended.at(std::ranges::find_if(ended, is_its) - ended.begin()).attempt.cluster;
}

ShareView VirtualSite::share(const std::string& account) const {
  for (const ShareView& view : share_views(scheduler.board().shares, now)) {
    if (view.account == account && !view.user) return view;
  }
  return {};
}

WhyView VirtualSite::why(JobId job) const {
  return explain(scheduler.board(), scheduler.queue().jobs().at(job), now);
}

}  // namespace braid
