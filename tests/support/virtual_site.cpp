#include "support/virtual_site.hpp"

#include <fmt/format.h>

namespace braid {

ClusterLayout cluster_of(const std::string& name, int nodes, Resources each, double speed) {
  ClusterLayout cluster{.name = name, .declared_speed = speed};
  for (int i = 1; i <= nodes; ++i)
    cluster.nodes.push_back({.name = fmt::format("{}-{}", name, i), .capacity = each});
  return cluster;
}

VirtualSite::VirtualSite(const Layout& layout, const SharePolicy& policy)
    : scheduler(layout, policy, 1), down_(layout.size()), up_(layout.size()) {
  for (std::size_t i = 0; i < layout.size(); ++i) {
    Cluster& leader = leaders.emplace_back(layout[i]);
    for (std::size_t node = 0; node < layout[i].nodes.size(); ++node)
      leader.receive(node, Inventory{});
    leader.obey(
        SetSpeeds{std::vector(layout[i].nodes.size(), layout[i].declared_speed.value_or(1))}, now);
    drain_leader(i);
  }
}

JobId VirtualSite::submit(const VirtualJob& job) {
  JobSpec spec{.account = job.account,
               .request = job.request,
               .clusters = job.clusters,
               .array = job.array,
               .throttle = job.throttle};
  scheduler.admit(spec, job.user);
  const JobId id{std::ssize(run_times_) + 1};
  run_times_[id] = job.runs_for;
  scheduler.add({id, now, job.user, spec, tasks_of(spec)}, now);
  return id;
}

void VirtualSite::drain_root() {
  auto [records, orders] = scheduler.take_effects();
  for (const Record& record : records) {
    if (const auto* attempt = std::get_if<AttemptEnded>(&record)) ended.push_back(*attempt);
    if (const auto* job = std::get_if<JobEnded>(&record)) verdicts[job->job] = job->state;
    if (std::holds_alternative<AttemptWithdrawn>(record)) ++declined;
  }
  for (auto& [cluster, order] : orders) down_[cluster].push_back(std::move(order));
}

void VirtualSite::drain_leader(std::size_t cluster) {
  auto [reports, orders] = leaders[cluster].take_effects();
  std::ranges::move(reports, std::back_inserter(up_[cluster]));
  for (const auto& [node, order] : orders) {
    if (const auto* launch = std::get_if<Launch>(&order)) {
      const Placement& at = launch->placement;
      const Time done = now + from_seconds(to_seconds(run_times_[launch->attempt.job]) / at.speed);
      const Time end = std::min(done, end_of(now, at.time_limit));
      running_.push_back(
          {cluster,
           node,
           {launch->attempt,
            at,
            {.state = end == done ? State::Completed : State::Timeout, .end = end}}});
    }
    const auto* stop = std::get_if<Stop>(&order);
    for (Running& each : running_) {
      if (stop != nullptr && each.end.attempt == stop->attempt)
        each.end.outcome = {.state = stop->as, .end = now};
    }
  }
}

bool VirtualSite::deliver_one(std::size_t choice) {
  drain_root();
  for (std::size_t tried = 0; tried < 2 * leaders.size(); ++tried) {
    const std::size_t link = (choice + tried) % (2 * leaders.size());
    const std::size_t cluster = link / 2;
    if (link % 2 == 0 && !down_[cluster].empty()) {
      const auto obey = [&](const auto& order) {
        if constexpr (requires { leaders[cluster].obey(order, now); })
          leaders[cluster].obey(order, now);
      };
      std::visit(obey, down_[cluster].front());
      down_[cluster].pop_front();
      drain_leader(cluster);
      return true;
    }
    if (link % 2 == 1 && !up_[cluster].empty()) {
      const auto receive = [&](const auto& report) {
        if constexpr (requires { scheduler.receive(cluster, report, now); })
          scheduler.receive(cluster, report, now);
      };
      std::visit(receive, up_[cluster].front());
      up_[cluster].pop_front();
      return true;
    }
  }
  return false;
}

bool VirtualSite::end_next() {
  if (running_.empty()) return false;
  const auto next = std::ranges::min_element(
      running_, {}, [](const Running& each) { return each.end.outcome.end; });
  const Running done = std::move(*next);
  running_.erase(next);
  now = std::max(now, done.end.outcome.end);
  leaders[done.cluster].receive(done.node, done.end);
  drain_leader(done.cluster);
  return true;
}

void VirtualSite::run_until(Duration time) {
  const auto due_by = [&](Time limit) {
    return std::ranges::any_of(running_,
                               [&](const Running& each) { return each.end.outcome.end <= limit; });
  };
  for (;;) {
    while (deliver_one() || (due_by(now) && end_next())) {
    }
    scheduler.pass(now);
    if (deliver_one()) continue;
    if (!due_by(origin + time)) break;
    end_next();
  }
  now = origin + time;
}

void VirtualSite::run_to_the_end() { run_until(std::chrono::days{3650}); }

std::vector<AttemptEnded> VirtualSite::runs_of(JobId job) const {
  std::vector<AttemptEnded> runs;
  std::ranges::copy_if(ended, std::back_inserter(runs),
                       [&](const AttemptEnded& run) { return run.attempt.id.job == job; });
  return runs;
}

}  // namespace braid
