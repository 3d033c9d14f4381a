// The scheduling pass.
//
// Jobs that hold reservations go first. Then the neediest share offers the head of its oldest line.
// A head that cannot start sets its line aside for the rest of the pass, and the first to wait for
// room on a cluster takes that cluster's reservation, which it keeps until it starts.
#include "global/core/scheduler.hpp"

namespace braid {
namespace {

/// Bounds a pass that finds free cores which nothing fits.
constexpr int most_lines_set_aside = 1000;

std::string_view reason_of(Route::Kind kind) {
  switch (kind) {
    case Route::Kind::WaitForFaster: return "FasterCluster";
    case Route::Kind::WaitForHeadroom: return "AccountLimit";
    case Route::Kind::Nowhere: return "NoNodeFits";
    default: return "Resources";
  }
}

}  // namespace

std::string_view Scheduler::reason_for(const Job& job) {
  if (job.ready_tasks() == 0) return "JobArrayTaskLimit";
  const bool behind = job.line->reason == "Resources" && *job.line->ready.begin() != job.id;
  return behind ? "Priority" : job.line->reason;
}

bool Scheduler::has_room() const {
  return std::ranges::any_of(clusters_, [](const Cluster& cluster) {
    return !cluster.paused && cluster.outlook.has_free_cores();
  });
}

void Scheduler::pass(Time now) {
  if (!changed_ || !all_offered()) return;
  for (Cluster& cluster : clusters_) cluster.work_ahead = 0;

  std::set<JobId> tried;
  for (const Cluster& cluster : clusters_) {
    const auto holder = cluster.outlook.reserved_for();
    if (holder && has_room() && !try_start(queue_.jobs().at(*holder), now)) tried.insert(*holder);
  }

  std::map<ShareId, JobId> set_aside_through;
  for (int set_aside = 0; set_aside < most_lines_set_aside && has_room();) {
    const auto share = shares_.neediest(now);
    if (!share) break;
    JobId& cursor = set_aside_through[*share];
    const Line* line = queue_.next_line(*share, cursor);
    if (line == nullptr) {
      shares_.set_contending(*share, false);
      continue;
    }
    const JobId head = *line->ready.begin();
    if (tried.contains(head) || !try_start(queue_.jobs().at(head), now)) {
      cursor = head;
      ++set_aside;
    }
  }
  for (const auto& [share, cursor] : set_aside_through) queue_.refresh(share);
  changed_ = false;
}

bool Scheduler::try_start(const Job& job, Time now) {
  Line& line = *job.line;
  std::vector<Candidate> candidates;
  candidates.reserve(line.shape.clusters.size());
  for (const std::size_t index : line.shape.clusters) {
    candidates.push_back({index, &clusters_[index].outlook, clusters_[index].work_ahead});
  }
  const Demand demand{job.id, line.shape.request, reference_speed(candidates, line.shape.request)};
  const bool some_paused = std::erase_if(candidates, [&](const Candidate& each) {
                             return clusters_[each.cluster].paused;
                           }) > 0;

  const Route chosen =
      route(candidates, demand, line.ready_tasks, shares_.headroom(line.share), now);
  line.reason = some_paused ? "Resources" : reason_of(chosen.kind);
  if (chosen.kind == Route::Kind::Start) {
    start(job, demand, chosen, now);
    return true;
  }
  if (chosen.node == nullptr) {
    if (!some_paused) revoke_reservation(job.id, now);
    return false;
  }
  Cluster& awaited = clusters_[chosen.cluster];
  awaited.work_ahead += work_on(*chosen.node, demand, line.ready_tasks);
  const bool holds_one = std::ranges::any_of(
      clusters_, [&](const Cluster& each) { return each.outlook.reserved_for() == job.id; });
  if (!holds_one && !awaited.outlook.reserved_for() && awaited.outlook.has_free_cores()) {
    reserve(chosen.cluster, demand, now);
  }
  return false;
}

void Scheduler::start(const Job& job, const Demand& demand, const Route& route, Time now) {
  Attempt attempt{.id = {.job = job.id, .task = job.waiting.first(), .epoch = epoch_},
                  .cluster = layout_[route.cluster].name,
                  .placement = {.resources = need_on(route.node->capacity, demand.request),
                                .speed = route.node->speed,
                                .time_limit = limit_at(route.node->speed, demand),
                                .start = now}};
  queue_.update(job.id, [&](Job& changed) {
    changed.waiting.erase(attempt.id.task);
    ++changed.running;
    if (const auto made = changed.attempts_made.extract(attempt.id.task))
      attempt.id.number += made.mapped();
  });
  shares_.open(job.line->share, attempt.placement, now);

  Start order{.attempt = attempt.id, .demand = demand, .decided = now};
  clusters_[route.cluster].outlook.expect(order);
  effects_.orders.emplace_back(route.cluster, std::move(order));
  effects_.records.emplace_back(attempt);
  attempts_.emplace(attempt.id, attempt);
  revoke_reservation(job.id, now);
}

void Scheduler::reserve(std::size_t cluster, const std::optional<Demand>& demand, Time now) {
  const Reserve order{demand, now};
  clusters_[cluster].outlook.expect(order);
  effects_.orders.emplace_back(cluster, order);
}

void Scheduler::revoke_reservation(JobId id, Time now) {
  for (std::size_t cluster = 0; cluster < clusters_.size(); ++cluster) {
    if (clusters_[cluster].outlook.reserved_for() != id) continue;
    reserve(cluster, std::nullopt, now);
    changed_ = true;
  }
}

}  // namespace braid
