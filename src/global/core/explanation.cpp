#include "global/core/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "global/core/admission.hpp"
#include "global/core/forecast.hpp"
#include "global/core/routing.hpp"
#include "global/core/smaller_request.hpp"

namespace braid {
namespace {

/// Each costs a forecast of its own.
constexpr std::size_t most_clusters_forecast = 8;

bool overlap(const Allocation& a, const Allocation& b) {
  return std::ranges::any_of(a, [&](const Part& one) {
    return std::ranges::any_of(b, [&](const Part& other) {
      return one.first < other.first + other.count && other.first < one.first + one.count;
    });
  });
}

/// What the nodes that will first have room for the job lack now, and which jobs there hold it.
void find_lack(const Offer& offer, const Job& job, const Fit& soonest, ClusterAnswer& answer) {
  Resources& lacking = answer.lacking.emplace();
  NodeRuns runs = offer.runs();
  for (const Part& part : soonest.nodes) {
    for (const NodeRun& run : runs.isolate(part.first, part.count)) {
      lacking += (part.each - least_of(part.each, run.free)) * run.count;
    }
  }
  const Request& request = job.line->shape.request;
  if (!request.scratch && !request.exclusive) lacking.scratch = 0;

  for (const Booking& booking : offer.bookings()) {
    const bool in_the_way = least_of(total_of(booking.nodes), lacking) != Resources{};
    if (booking.end <= soonest.start && in_the_way && overlap(booking.nodes, soonest.nodes)) {
      answer.held_by.push_back(booking.attempt.job);
    }
  }
  std::ranges::sort(answer.held_by);
  answer.held_by.erase(std::ranges::unique(answer.held_by).begin(), answer.held_by.end());

  // Memory that the job did not name only comes with its cores.
  if (lacking.cores > 0 && !request.memory && !request.memory_per_core) lacking.memory = 0;
  std::vector<std::string> amounts;
  for (const auto& kind : resource_kinds) {
    if (lacking.*kind.amount > 0) amounts.push_back(describe(kind, lacking.*kind.amount));
  }
  answer.verdict = "lacks";
  answer.explanation =
      fmt::format("it lacks {}, held by {}", join(amounts, " and "), jobs_text(answer.held_by));
}

/// For a cluster that could run the job if it were idle and open.
void find_obstacle(const Offer& offer, const Job& job, const Demand& demand, Time now,
                   ClusterAnswer& answer) {
  if (offer.fit(demand, now)) {
    answer.verdict = "fits";
    answer.explanation = "it has room now";
  } else if (offer.fit(demand, now, Heeding::Closures)) {
    for (const Demand& holder : offer.reservations()) {
      if (holder.job != job.id) answer.held_by.push_back(holder.job);
    }
    answer.verdict = "reserved";
    answer.explanation = fmt::format(
        "the room is reserved for {}, which this job {}", jobs_text(answer.held_by),
        demand.request.time_limit ? "could delay" : "could delay, since it has no time limit");
  } else if (const auto soonest = offer.soonest(demand, now, Heeding::Closures); !soonest) {
    answer.verdict = "closed";
    const bool ends = std::ranges::any_of(offer.kinds().front().closed, &Window::is_the_end);
    answer.explanation =
        ends ? "its time limit could pass the end of the site's Slurm job, or its nodes are drained"
             : "the nodes that it needs are drained";
  } else {
    find_lack(offer, job, *soonest, answer);
    if (answer.held_by.empty()) {
      answer = {answer.cluster, "closed", "it could run into a maintenance window"};
    }
  }
}

ClusterAnswer answer_of(const Board& board, const Job& job, std::size_t index, Time now) {
  const ClusterState& cluster = board.clusters[index];
  const Shape& shape = job.line->shape;
  if (std::ranges::count(shape.clusters, index) == 0) {
    return {cluster.name, "barred",
            "the job's -M, -C, -w or -x leaves it out, or it does not see the job's directory"};
  }
  const std::string& account = board.shares[job.line->share].account;
  const Demand demand = job.demand(index);
  const auto alone = cluster.idle.fit(demand, now);
  ClusterAnswer answer{cluster.name};
  if (auto bar = barred_from(cluster, account, limit_at(alone ? alone->speed : HUGE_VAL, demand))) {
    return {cluster.name, "barred", std::move(*bar)};
  }
  if (alone) {
    find_obstacle(cluster.offer, job, demand, now, answer);
  } else if (std::ranges::count(cluster.idle.kinds(), 0, &NodeKind::speed) > 0) {
    answer = {cluster.name, "down", "the nodes that are up are too small for it"};
  } else if (!demand.barred.empty()) {
    answer = {cluster.name, "never", "it can never fit the nodes that its -C, -w and -x leave"};
  } else {
    answer = {cluster.name, "never", "it can never fit: " + misfit({&cluster.idle}, shape.request)};
  }
  if (answer.verdict != "fits" && job.ready_tasks() > 0 &&
      !board.shares.at_job_limit(job.line->share)) {
    answer.would_start_now = smaller_request(
        cluster.offer, job.demand(index, board.shares.headroom(job.line->share)), now);
  }
  return answer;
}

}  // namespace

Reason reason_for(const Board& board, const Job& job, Time now) {
  const Line& line = *job.line;
  const Resources headroom = board.shares.headroom(line.share);
  if (job.gates.held) return {"JobHeldUser", "it is held until braid release"};
  if (job.gates.dependency || job.cleared().empty())
    return {"Dependency", "it waits for other jobs"};
  if (job.gates.begin) return {"BeginTime", "its time to begin has not come"};
  if (job.ready_tasks() == 0) {
    return {"JobArrayTaskLimit", "as many of its tasks run as its throttle allows"};
  }
  if (board.shares.at_job_limit(line.share)) {
    return {"UserJobLimit", "its user runs as many jobs as the site allows"};
  }
  if (!within(line.profile.need, headroom)) {
    return {"AccountLimit", "it would take its account over its maximum"};
  }
  if (line.profile.prospects.empty()) return {"NoNodeFits", "no cluster that is up can take it"};
  constexpr Reason behind{"Priority", "other jobs come before it"};
  if (line.place->job != job.id) return behind;

  const Routing routing{board, job, line.profile.prospects, now};
  if (routing.best_now(headroom, Heeding::Reservations)) {
    return {"FasterCluster", "it should finish sooner by waiting for a faster cluster"};
  }
  if (routing.best_now(headroom, Heeding::Closures)) return behind;
  if (routing.best_now(headroom, Heeding::Nothing)) {
    return {"Maintenance", "the nodes that have room are drained, or will close before its limit"};
  }
  return {"Resources", "no cluster has room for it"};
}

WhyView explain(const Board& board, const Job& job, Time now) {
  const Reason reason = reason_for(board, job, now);
  WhyView view{.id = job.id,
               .reason = std::string(reason.word),
               .explanation = std::string(reason.meaning),
               .as_of = now};
  for (std::size_t i = 0; i < board.clusters.size(); ++i) {
    view.clusters.push_back(answer_of(board, job, i, now));
  }
  const auto estimate = [&](std::optional<Confinement> confinement) {
    const Forecast starts = forecast(sketch_of(board, confinement), now, job.id);
    return starts.contains(job.id) ? std::optional(starts.at(job.id)) : std::nullopt;
  };
  const auto overall = estimate({});
  if (overall && overall->start <= now) {
    view.reason.reset();
    view.explanation = "it can start now";
  }
  if (overall) {
    view.expected_start = view.clusters[overall->cluster].expected_start = overall->start;
    view.expected_cluster = board.clusters[overall->cluster].name;
  }
  const auto& prospects = job.line->profile.prospects;
  for (const Prospect& each : prospects | std::views::take(most_clusters_forecast)) {
    if (prospects.size() == 1 || (overall && overall->cluster == each.cluster)) continue;
    if (const auto there = estimate(Confinement{job.id, each.cluster})) {
      view.clusters[each.cluster].expected_start = there->start;
    }
  }
  return view;
}

}  // namespace braid
