// A trace, fitted to the site that is to run it.
#pragma once

#include "analysis/simulation/trace.hpp"
#include "global/core/profile.hpp"

namespace braid {

/// Where a trace's time zero is on the virtual clock, so that every window has a past.
inline constexpr Time trace_origin{std::chrono::days{20'000}};

struct Arrival {
  TraceJob job;  ///< Its request has a time limit now, and it has an account.
  Time submit;
  std::size_t position = 0;  ///< In the trace.
  std::vector<Prospect> prospects;
};

struct Scenario {
  Layout layout;  ///< Every cluster has a declared speed.
  Policy policy;
  std::vector<Arrival> arrivals;  ///< In order of time, then of their place in the trace.
  std::map<std::string, std::int64_t> skipped;
  TraceCalendar calendar;
};

/// One node with all these cores. It drops from the jobs all that they ask for beside cores.
Layout as_one_pool(Trace& trace, std::int64_t cores);

/// The site's clusters. What their file leaves to be detected is taken from the trace.
Layout simulated_clusters(const Site& site, const Trace& trace);

/// Skips the jobs that the site would refuse.
Scenario scenario_of(Trace trace, Layout layout, Policy policy);

}  // namespace braid
