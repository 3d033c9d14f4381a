#include "global/core/forecast.hpp"

#include "global/core/pass.hpp"

namespace braid {
namespace {

/// In jobs tried, each of which costs about as much as ranking four shares. It keeps a forecast to
/// some milliseconds.
constexpr std::int64_t most_effort = 20'000;

Time expected_end(const Attempt& attempt, const Line& line, Time now) {
  const Placement& at = attempt.placement;
  if (attempt.stop_as) return now;
  const Time limit = end_of(at.start, at.time_limit);
  if (!line.expected.known) return limit;
  const Time usual = at.start + std::max(Duration{1}, from_seconds(line.expected.run / at.speed));
  if (usual > now) return std::min(usual, limit);

  // It has outrun its user's habit. With no limit to go by, it may well be halfway.
  return limit != never ? std::max(limit, now) : now + (now - at.start);
}

}  // namespace

Forecast forecast(Sketch sketch, Time now, std::optional<JobId> wanted) {
  Board& board = *sketch.board;
  std::multimap<Time, AttemptId> ends;
  const auto note_end = [&](const Attempt& attempt) {
    ends.emplace(expected_end(attempt, *board.job_of(attempt.id).line, now), attempt.id);
  };
  for (const auto& [id, attempt] : board.attempts) note_end(attempt);
  for (ClusterState& cluster : board.clusters) cluster.paused = false;
  const auto waiting = std::ranges::count_if(
      board.queue.jobs(), [](const auto& each) { return !each.second.waiting.empty(); });

  const auto ranking_effort = 1 + (std::ranges::count_if(board.shares.all(), &Share::contends) / 4);

  Forecast starts;
  for (std::int64_t effort = 0; effort < most_effort && now != never;) {
    while (!ends.empty() && ends.begin()->first <= now) {
      remove_from(board, ends.extract(ends.begin()).mapped(), now);
    }
    effort += ranking_effort + run_pass(board, now);
    for (const auto& [cluster, order] : std::exchange(board.effects, {}).orders) {
      const auto* start = std::get_if<Start>(&order);
      if (start == nullptr) continue;
      const JobId id = start->attempt.job;
      starts.try_emplace(id, now, cluster);
      note_end(board.attempts.at(start->attempt));
      const bool at_edge = sketch.edges.contains(id) && board.queue.find(id)->waiting.empty();
      if (id == wanted || at_edge) return starts;
    }
    if (std::ssize(starts) == waiting) break;
    now = std::min(ends.empty() ? never : ends.begin()->first, board.next_reopening(now));
  }
  return starts;
}

}  // namespace braid
