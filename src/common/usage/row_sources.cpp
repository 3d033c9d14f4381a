#include "common/usage/row_sources.hpp"

#include <cmath>

namespace braid {

JobRow job_row(const AttemptId& id, const std::string& cluster, const Placement& at,
               const Outcome& outcome) {
  const double seconds = std::max(0.0, to_seconds(outcome.end - at.start));
  const double core_seconds = static_cast<double>(at.resources.cores) * seconds;
  return {.id = number(id.job),
          .attempt = id.number,
          .cluster = cluster,
          .nodes = at.nodes,
          .state = std::string(name_of(outcome.state)),
          .exit_code = outcome.exit_code.value_or(-1),
          .start = to_seconds(at.start),
          .end = outcome.state == State::Running ? NAN : to_seconds(outcome.end),
          .time_limit = at.time_limit ? to_seconds(*at.time_limit) : NAN,
          .cores = at.resources.cores,
          .memory = at.resources.memory,
          .scratch = at.resources.scratch,
          .gpus = at.resources.gpus,
          .speed = at.speed,
          .core_seconds = core_seconds,
          .standard_core_seconds = outcome.state == State::NodeFail ? 0 : core_seconds * at.speed,
          .cpu_seconds = outcome.consumed.cpu_seconds,
          .max_rss = outcome.consumed.max_rss,
          .max_scratch = outcome.consumed.max_scratch};
}

ShareRow share_row(Time time, const ShareView& share) {
  return {to_seconds(time), share.account,        share.user.value_or(""), share.entitlement,
          share.usage,      share.dominant_share, share.usage_share,       share.fair_share,
          share.pending,    share.site_fairness};
}

PriceRow price_row(Time since, const Prices& prices) {
  return {to_seconds(since), prices.standard_core_hour, prices.memory_gib_hour,
          prices.scratch_gib_hour, prices.gpu_hour};
}

double cost_of(const JobRow& job, std::span<const PriceRow> prices) {
  if (prices.empty()) return NAN;
  if (job.state == name_of(State::NodeFail) || job.cores < 1) return 0;
  const PriceRow& at =
      *std::prev(std::ranges::upper_bound(prices.subspan(1), job.start, {}, &PriceRow::since));
  const auto gibibytes = [](Bytes size) { return static_cast<double>(size) / gibibyte; };
  const double seconds = job.core_seconds / static_cast<double>(job.cores);
  const double beside_cores = (at.memory_gib_hour * gibibytes(job.memory)) +
                              (at.scratch_gib_hour * gibibytes(job.scratch)) +
                              (at.gpu_hour * static_cast<double>(job.gpus));
  return ((at.standard_core_hour * job.standard_core_seconds) + (beside_cores * seconds)) / 3600;
}

}  // namespace braid
