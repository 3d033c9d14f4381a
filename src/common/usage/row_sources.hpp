// Rows from what the scheduler knows, for a live site and for a simulated one alike.
#pragma once

#include "common/job/attempt.hpp"
#include "common/protocol/views.hpp"
#include "common/site/site.hpp"
#include "common/usage/rows.hpp"

namespace braid {

/// What belongs to the job and not to the attempt, and the cost, are left to be set.
JobRow job_row(const AttemptId& id, const std::string& cluster, const Placement& at,
               const Outcome& outcome);

ShareRow share_row(Time time, const ShareView& share);
PriceRow price_row(Time since, const Prices& prices);

/// At the prices of its start; the first prices also serve for all that came before them. NaN if
/// there are none.
double cost_of(const JobRow& job, std::span<const PriceRow> prices);

}  // namespace braid
