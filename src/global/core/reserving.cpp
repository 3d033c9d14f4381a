#include "global/core/reserving.hpp"

#include <algorithm>
#include <cmath>

namespace braid {
namespace {

using namespace std::chrono_literals;

/// A job is a hog if it takes this many times its cores' part of some other resource.
constexpr double hog_bulk = 2;

/// A job is far smaller than another if its key is lower by the logarithm of this.
constexpr double far_smaller = 30;

/// A holder whose room is this near keeps it from a far smaller job.
constexpr Duration nearly_due = 15min;

// A job that should end soon may run on past the holder's time by this part of the holder's own
// run, and by this long at most.
constexpr double tolerated_part = 0.3;
constexpr Duration most_tolerated = 1h;

/// Where jobs run up to their limits, the time of a reservation is a promise, and is kept.
bool is_negotiable(const Board& board, const Job& holder) {
  return board.limits_are_loose && !board.queue.is_overdue(holder);
}

bool yields_outright(const Routing& waiting, const Job& holder, std::size_t cluster) {
  const auto& [board, job, prospects, now, owed] = waiting;
  if (owed) return !board.queue.is_overdue(holder);
  return is_negotiable(board, holder) && job.line->shape.request.time_limit &&
         job.line->key() + std::log(far_smaller) <= holder.line->key() &&
         board.clusters[cluster].offer.due(holder.id, now) >= now + nearly_due;
}

}  // namespace

bool needs_reservation(const Routing& waiting, std::size_t cluster) {
  const auto& [board, job, prospects, now, owed] = waiting;
  const Offer& offer = board.clusters[cluster].offer;
  const Profile& profile = job.line->profile;
  if (profile.bulk < hog_bulk) return profile.need.cores > 1 || offer.free_cores() > 0;
  if (!board.queue.has_unlimited() || board.queue.is_overdue(job)) return true;
  Resources need = profile.need;
  if (!job.line->shape.request.scratch) need.scratch = 0;
  return std::ranges::none_of(offer.bookings(), [&](const Booking& booking) {
    return within(need, total_of(booking.nodes));
  });
}

bool lets_pass(const Routing& waiting, const Job& holder, std::size_t cluster) {
  if (yields_outright(waiting, holder, cluster)) return true;
  const auto& [board, job, prospects, now, owed] = waiting;
  const auto limit =
      standard_seconds(job.line->shape.request.time_limit, job.line->profile.reference_speed);
  if (!is_negotiable(board, holder) || !limit || job.line->expected.run > loose_part * *limit)
    return false;

  const double speed = std::ranges::find(prospects, cluster, &Prospect::cluster)->speed;
  const Duration tolerated =
      std::min(most_tolerated, from_seconds(tolerated_part * holder.line->expected.run / speed));
  return board.clusters[cluster].offer.due(holder.id, now) >=
         now + from_seconds(job.line->expected.run / speed) - tolerated;
}

bool gives_up_place(const Routing& waiting, const Job& holder, std::size_t cluster) {
  const JobQueue& queue = waiting.board.queue;
  return (queue.is_overdue(waiting.job) && !queue.is_overdue(holder)) ||
         yields_outright(waiting, holder, cluster);
}

}  // namespace braid
