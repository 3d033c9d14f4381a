#include "analysis/simulation/recording.hpp"

#include <cmath>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "global/core/idle_cores.hpp"
#include "global/core/share_report.hpp"

namespace braid {
namespace {

/// How often the idle cores are counted while jobs arrive. The shares, which take far more rows and
/// change slowly, are read at one look in so many.
constexpr int looks = 16'000;
constexpr int looks_for_shares = 16;

}  // namespace

Recording::Recording(std::filesystem::path file, const Scenario& scenario,
                     const std::optional<Prices>& prices)
    : path_(std::move(file)),
      scenario_(scenario),
      shift_(from_seconds(scenario.calendar.origin) - trace_origin.time_since_epoch()),
      period_(std::max<Duration>(
          std::chrono::milliseconds{100},
          (scenario.arrivals.back().submit - scenario.arrivals.front().submit) / looks)),
      next_look_(scenario.arrivals.front().submit),
      file_(at_place("cannot write " + path_.string(),
                     [&] { return Hdf5File::create(draft_of(path_)); })) {
  if (!prices) return;
  currency_ = prices->currency;
  prices_ = {price_row({}, *prices)};
}

void Recording::note_attempt(const AttemptEnded& ended) {
  const Arrival& arrival = scenario_.arrivals.at(number(ended.attempt.id.job) - 1);
  Placement at = ended.attempt.placement;
  at.start += shift_;
  JobRow row = job_row(ended.attempt.id, ended.attempt.cluster, at,
                       {ended.outcome.state, {}, {}, ended.outcome.end + shift_, {NAN, -1, -1}});
  const auto numbers = split(arrival.job.number, '_');
  row.id = to_number<std::int64_t>(numbers.front()).value_or(row.id);
  if (numbers.size() > 1) row.array_task = to_number<std::int64_t>(numbers.back()).value_or(-1);
  row.name = arrival.job.name;
  row.user = arrival.job.user;
  row.account = arrival.job.account;
  row.submit = to_seconds(arrival.submit + shift_);
  row.cost = cost_of(row, prices_);
  jobs_.add(std::move(row));
  last_end_ = std::max(last_end_, ended.outcome.end);
  has_attempts_ = true;
}

/// The board stands as it is from its last change until `now`, so looks fall at even times. Past
/// the last arrival they thin out, since the queue may take far longer to drain than to fill.
void Recording::note_board(const Board& board, Time now) {
  const Time first = scenario_.arrivals.front().submit;
  for (; next_look_ < now; next_look_ += std::max(period_, (next_look_ - first) / looks)) {
    for (IdleRow& row : idle_cores(board, next_look_)) {
      row.time += to_seconds(shift_);
      idle_.add(std::move(row));
    }
    if (looks_taken_++ % looks_for_shares != 0) continue;
    for (const ShareView& share : share_views(board.shares, next_look_))
      shares_.add(share_row(next_look_ + shift_, share));
  }
}

/// Only at the two ends, when nothing runs. /jobs tells what is held in between.
void Recording::write_samples(Time time) {
  for (const ClusterLayout& cluster : scenario_.layout) {
    for (const NodeLayout& node : cluster.nodes) {
      const auto& [cores, memory, scratch, gpus] = node.capacity;
      samples_.add({.time = to_seconds(time + shift_),
                    .node = node.name,
                    .cluster = cluster.name,
                    .cores = cores,
                    .memory = memory,
                    .scratch = scratch,
                    .gpus = gpus});
    }
  }
}

void Recording::finish(const Schedule& schedule) {
  for (std::int64_t i = 0, count = has_attempts_ ? 0 : std::ssize(schedule); i < count; ++i) {
    const auto& [start, end, cores, index] = schedule[i];
    const ClusterLayout& cluster = scenario_.layout[index];
    const double speed = *cluster.declared_speed;
    Placement at{.resources = {cores}, .speed = speed, .start = start};
    if (const auto limit = scenario_.arrivals[i].job.limit)
      at.time_limit = from_seconds(*limit / speed);
    note_attempt({{{JobId{i + 1}}, cluster.name, at}, {.end = end}});
  }
  write_samples(scenario_.arrivals.front().submit);
  write_samples(last_end_);
  jobs_.flush();
  samples_.flush();
  shares_.flush();
  idle_.flush();
  write_table(file_, prices_);
  write_table(file_, std::vector<ProbeRow>{});
  write_header(file_, {unguessable_name(UsageHeader::simulation), to_seconds(last_end_ + shift_),
                       scenario_.calendar.time_zone, currency_});
  file_.close();
  publish(path_);
}

}  // namespace braid
