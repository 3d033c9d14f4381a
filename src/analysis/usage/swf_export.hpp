// A site's jobs in the Standard Workload Format, for other simulators.
#pragma once

#include <cstdio>

#include "analysis/usage/totals.hpp"

namespace braid {

/// A line for each job or array task that was submitted in the query's time and has ended, in the
/// order of submission. Attempts that were interrupted are left out.
void export_swf(const std::vector<Source>& sources, const UsageQuery& query, std::FILE* output);

}  // namespace braid
