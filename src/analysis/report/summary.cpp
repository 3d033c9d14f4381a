#include "analysis/report/summary.hpp"

#include "analysis/report/groups.hpp"
#include "analysis/report/occupancy.hpp"
#include "analysis/report/timeline.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

/// The part of what was asked for that the files cover.
Span span_of(const std::vector<Source>& sources, const std::string& from, const std::string& to) {
  const Span asked = sources.front().enter_zone(from, to);
  double first = INFINITY;
  double last = -INFINITY;
  for (const Source& source : sources) {
    first = std::min(first, source.header().as_of);
    last = std::max(last, source.header().as_of);
    source.each<SampleRow>([&](const SampleRow& row) { first = std::min(first, row.time); },
                           {"time"});
    source.each<JobRow>([&](const JobRow& row) { first = std::min(first, row.start); }, {"start"});
  }
  constexpr double moment = 1e-3;  // so that what starts at the very end is in it
  const Span span{std::max(asked.from, first), std::min(asked.to, last + moment)};
  if (!std::isfinite(span.to - span.from)) fail("{} has no sensible times", sources.front().name());
  if (span.from >= span.to) {
    const auto date = [](double time) { return local_time(Time(from_seconds(time))); };
    fail("the usage is from {} to {}; give a --from and a --to that reach into that", date(first),
         date(last));
  }
  return span;
}

/// A node is slow if its last quick reading is well below the median of its cluster's.
Json ratings_of(const std::vector<Source>& sources, Span span) {
  constexpr std::size_t most_points = 5000;
  constexpr double slow_below = 0.7;
  std::vector<ProbeRow> runs;
  for (const Source& source : sources) {
    source.each<ProbeRow>([&](const ProbeRow& row) {
      if (row.time < span.to && row.cores > 0 && std::isfinite(row.gflops)) runs.push_back(row);
    });
  }
  const auto rate = [](const ProbeRow& row) { return row.gflops / static_cast<double>(row.cores); };
  std::map<std::string, std::map<std::string, const ProbeRow*>> latest;
  for (const ProbeRow& row : runs) {
    if (row.kind == "quick") latest[row.cluster][row.node] = &row;
  }
  std::map<const ProbeRow*, double> slow;
  for (const auto& [cluster, nodes] : latest) {
    std::vector<double> rates;
    for (const auto& [node, row] : nodes) rates.push_back(rate(*row));
    std::ranges::sort(rates);
    const double median = rates[rates.size() / 2];
    for (const auto& [node, row] : nodes) {
      if (rate(*row) < slow_below * median) slow[row] = rate(*row) / median;
    }
  }
  Json list = Json::array();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const ProbeRow& row = runs[i];
    if (i + most_points < runs.size() && (!slow.contains(&row) || list.size() >= most_points))
      continue;
    list.push_back({{"time", row.time},
                    {"cluster", row.cluster},
                    {"node", row.node},
                    {"kind", row.kind},
                    {"rate", rounded(rate(row))},
                    {"passed", row.passed != 0},
                    {"slow", slow.contains(&row) ? rounded(slow.at(&row)) : NAN}});
  }
  return list;
}

}  // namespace

Json summary_of(const std::vector<Source>& sources, const std::string& from, const std::string& to,
                std::size_t budget) {
  const Span span = span_of(sources, from, to);
  Occupancy occupancy(span);
  Groups groups(span);
  Timeline timeline(span, budget);
  std::vector<std::string> names;
  for (const Source& source : sources) {
    names.push_back(source.name() == "-" ? "usage.h5" : source.name());
    occupancy.add(source);
    groups.add(source);
    timeline.add(source);
    source.each<JobRow>([&](const JobRow& job) {
      const double end = source.end_of(job);
      occupancy.add(job, end);
      groups.add(job, end);
      timeline.add(job, end);
    });
  }
  const UsageHeader& header = sources.front().header();
  Json summary{{"label", join(names, ", ")},
               {"from", span.from},
               {"to", span.to},
               {"time_zone", header.time_zone},
               {"currency", currency_of(sources)},
               {"only_user", header.only_user},
               {"is_simulated", header.is_simulated()},
               {"clusters", occupancy.clusters()},
               {"idle", occupancy.idleness()},
               {"timeline", timeline.json()},
               {"ratings", ratings_of(sources, span)}};
  groups.describe(summary, occupancy.cores());
  return summary;
}

}  // namespace braid
