#include "global/core/sketch.hpp"

namespace braid {
namespace {

/// About how many waiting jobs a sketch has, divided equally among the shares and their lines.
constexpr std::int64_t sketched_jobs = 2000;

/// Adds the first of the share's waiting jobs to `chosen`.
void choose(const JobQueue::Places& places, std::int64_t quota, std::set<JobId>& chosen,
            std::set<JobId>& edges) {
  std::int64_t ready = 0;
  for (const Line* line : places | std::views::values | std::views::take(quota + 1)) {
    ready += std::ssize(line->ready);
  }
  const std::int64_t from_each =
      ready <= quota ? quota : std::max<std::int64_t>(1, quota / std::ssize(places));
  std::int64_t lines = 0;
  for (const Line* line : places | std::views::values | std::views::take(quota)) {
    JobId last{};
    for (const JobId id : line->ready | std::views::take(from_each)) chosen.insert(last = id);
    ++lines;
    if (from_each < std::ssize(line->ready) || (lines == quota && quota < std::ssize(places))) {
      edges.insert(last);
    }
  }
}

}  // namespace

Sketch sketch_of(const Board& board, std::optional<Confinement> confinement) {
  Sketch sketch{std::make_unique<Board>(board.shares, board.clusters, board.epoch)};
  Board& copy = *sketch.board;
  copy.attempts = board.attempts;
  copy.claims = board.claims;
  copy.limits_are_loose = board.limits_are_loose;

  std::vector<ShareId> leaves;
  for (std::size_t id = 0; id < board.shares.all().size(); ++id) {
    const Share& share = board.shares[ShareId{id}];
    if (share.user && share.contends) leaves.push_back(ShareId{id});
  }
  std::set<JobId> chosen;
  for (const ShareId leaf : leaves) {
    choose(board.queue.places(leaf), std::max<std::int64_t>(2, sketched_jobs / std::ssize(leaves)),
           chosen, sketch.edges);
  }
  for (const auto& [begin, id] : board.queue.early() | std::views::take(sketched_jobs / 10))
    chosen.insert(id);
  for (const auto& [id, attempt] : board.attempts) chosen.insert(id.job);
  for (const ClusterState& cluster : board.clusters) {
    for (const Demand& holder : cluster.offer.reservations()) chosen.insert(holder.job);
  }

  for (const JobId id : chosen) {
    const Job& job = board.queue.jobs().at(id);
    Shape shape = job.line->shape;
    Profile profile = job.line->profile;
    if (confinement && confinement->job == id) {
      shape.clusters = {confinement->cluster};
      std::erase_if(profile.prospects,
                    [&](const Prospect& each) { return each.cluster != confinement->cluster; });
      if (copy.reserved_on(id) != confinement->cluster) copy.revoke_reservation(id);
    }
    Line& line = copy.queue.line_for(job.line->share, std::move(shape));
    line.profile = std::move(profile);
    line.expected = job.line->expected;
    copy.queue.add(job, line);
  }
  return sketch;
}

void remove_from(Board& sketched, const AttemptId& id, Time now) {
  const Attempt gone = sketched.vacate(id, now, now);
  if (const auto cluster = sketched.cluster_named(gone.cluster)) {
    sketched.clusters[*cluster].offer.release(gone.id);
  }
}

}  // namespace braid
