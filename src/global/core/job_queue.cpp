#include "global/core/job_queue.hpp"

#include <cmath>

namespace braid {
namespace {

using namespace std::chrono_literals;

/// Waiting this long lowers a job's key by one.
constexpr Duration aging_time = 8h;

// A job is overdue after the least patience and twice its limit, or after the most.
constexpr Duration least_patience = 16h;
constexpr Duration most_patience = 48h;

}  // namespace

double Line::key() const {
  return std::log(static_cast<double>(profile.need.cores) / profile.bulk *
                  std::sqrt(std::max(expected.run, shortest_run)) / expected.inverse);
}

Time Job::overdue_at() const {
  const Duration limit = line->shape.request.time_limit.value_or(most_patience);
  return waiting_since + std::min(least_patience + (2 * limit), most_patience);
}

Line& JobQueue::line_for(ShareId share, Shape shape) {
  if (places_.size() < shares_.all().size()) places_.resize(shares_.all().size());
  const auto [found, is_new] = lines_.try_emplace({share, shape});
  if (is_new) found->second = {share, std::move(shape)};
  return found->second;
}

void JobQueue::add(Job job, Line& line) {
  job.line = &line;
  ++line.jobs;
  if (is_preemptible(job)) ++preemptible_jobs_;
  const JobId id = job.id;
  count(jobs_.emplace_hint(jobs_.end(), id, std::move(job))->second, 1);
  if (!line.place || id < line.place->job) place(line);
}

Job JobQueue::remove(JobId id) {
  Job job = std::move(jobs_.extract(id).mapped());
  Line& line = *job.line;
  count(job, -1);
  if (line.ready.erase(id) > 0) place(line);
  if (is_preemptible(job)) --preemptible_jobs_;
  if (--line.jobs == 0) lines_.erase({line.share, line.shape});
  return job;
}

const Job* JobQueue::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

void JobQueue::count(const Job& job, int sign) {
  if (job.gates.begin && sign > 0) early_.emplace(*job.gates.begin, job.id);
  if (job.gates.begin && sign < 0) early_.erase({*job.gates.begin, job.id});
  if (job.waiting.empty()) return;
  Line& line = *job.line;
  const Request& request = line.shape.request;
  shares_.add_pending(
      line.share, sign * job.waiting.size(),
      static_cast<double>(request.cores()) * to_seconds(request.time_limit.value_or(1h)));
  line.ready_tasks += sign * job.ready_tasks();
  if (!request.time_limit) unlimited_tasks_ += sign * job.ready_tasks();
  if (sign > 0 && job.ready_tasks() > 0) line.ready.insert(line.ready.end(), job.id);
}

void JobQueue::place(Line& line) {
  Places& places = places_[static_cast<std::size_t>(line.share)];
  if (const auto old = std::exchange(line.place, std::nullopt)) {
    places.erase(*old);
    on_time_.erase({line.head_overdue_at, old->job});
  }
  if (!line.ready.empty()) {
    const Job& head = jobs_.at(*line.ready.begin());
    line.head_overdue_at = head.overdue_at();
    line.place = {.job = head.id};
    if (!is_overdue(head)) {
      line.place = {true, line.key() + (to_seconds(head.waiting_since) / to_seconds(aging_time)),
                    head.id};
      on_time_[{line.head_overdue_at, head.id}] = &line;
    }
    places[*line.place] = &line;
  }
  shares_.set_contending(line.share, !places.empty());
}

void JobQueue::age(Time now) {
  aged_to_ = now;
  while (next_begin() <= now) {
    update(early_.begin()->second,
           [](Job& job) { job.waiting_since = *std::exchange(job.gates.begin, std::nullopt); });
  }
  while (!on_time_.empty() && on_time_.begin()->first.first <= aged_to_) {
    place(*on_time_.begin()->second);
  }
}

}  // namespace braid
