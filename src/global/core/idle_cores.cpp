#include "global/core/idle_cores.hpp"

#include <set>

namespace braid {
namespace {

using Cause = std::int64_t IdleRow::*;

/// What one task asks, of each kind of job that is ready for this cluster.
std::set<Request> tasks_waiting(const Board& board, std::size_t cluster) {
  std::set<Request> tasks;
  for (const Line& line : board.queue.lines()) {
    if (line.ready.empty() ||
        std::ranges::count(line.profile.prospects, cluster, &Prospect::cluster) == 0)
      continue;
    Request task = line.shape.request;
    task.tasks = task.least_nodes = task.most_nodes = 1;
    task.time_limit.reset();
    tasks.insert(task);
  }
  return tasks;
}

Cause cause_on(const NodeRun& run, const Offer& offer, const std::set<Request>& tasks, Time now) {
  const NodeKind& kind = offer.kinds().at(run.kind);
  const auto is_on = [&](const Window& window) { return window.from <= now && now < window.until; };
  if (kind.speed == 0 || std::ranges::any_of(kind.closed, is_on)) return &IdleRow::down;
  if (tasks.empty()) return &IdleRow::no_demand;

  // A task that only wants more cores has been kept out by nothing else.
  constexpr std::array<Cause, 3> shortages{&IdleRow::memory, &IdleRow::scratch, &IdleRow::gpus};
  std::size_t furthest = 0;
  for (const Request& task : tasks) {
    const Resources need = need_on(kind.capacity, task, 1, kind.diskless);
    const bool lacks_cores = need.cores > run.free.cores;
    const std::array enough{need.memory <= run.free.memory || (lacks_cores && !task.memory),
                            need.scratch <= run.free.scratch || (lacks_cores && !task.scratch),
                            need.gpus <= run.free.gpus};
    furthest = std::max<std::size_t>(furthest, std::ranges::find(enough, false) - enough.begin());
  }
  if (furthest < shortages.size()) return shortages.at(furthest);
  const bool has_window =
      std::ranges::any_of(kind.closed, [&](const Window& window) { return window.from > now; });
  return has_window || !offer.reservations().empty() ? &IdleRow::reserved : &IdleRow::other;
}

}  // namespace

std::vector<IdleRow> idle_cores(const Board& board, Time now) {
  std::vector<IdleRow> rows;
  for (const ClusterState& cluster : board.clusters) {
    const auto tasks = tasks_waiting(board, rows.size());
    IdleRow& row = rows.emplace_back(to_seconds(now), cluster.name);
    for (const NodeRun& run : cluster.offer.runs()) {
      if (run.free.cores > 0)
        row.*cause_on(run, cluster.offer, tasks, now) += run.free.cores * run.count;
    }
  }
  return rows;
}

}  // namespace braid
