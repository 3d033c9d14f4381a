#include "analysis/report/occupancy.hpp"

#include <numeric>

namespace braid {
namespace {

/// The first is the want of demand.
constexpr std::array<std::pair<const char*, std::int64_t IdleRow::*>, 7> idle_causes{
    {{"no_demand", &IdleRow::no_demand},
     {"memory", &IdleRow::memory},
     {"scratch", &IdleRow::scratch},
     {"gpus", &IdleRow::gpus},
     {"reserved", &IdleRow::reserved},
     {"other", &IdleRow::other},
     {"down", &IdleRow::down}}};

double sum_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

void add_rates(std::array<Series, resource_kinds.size()>& series, const Span& span, double from,
               double to, const Resources& rates) {
  for (std::size_t i = 0; i < series.size(); ++i)
    series.at(i).add(span, from, to, static_cast<double>(rates.*resource_kinds.at(i).amount));
}

}  // namespace

void Occupancy::add(const Source& source) {
  struct Seen {
    double time = 0;  ///< Of the checkpoint whose nodes are being added up.
    double last = 0;
    Resources nodes;
  };
  std::map<std::string, Seen> seen;
  source.each<SampleRow>(
      [&](const SampleRow& row) {
        Seen& own = seen.try_emplace(row.cluster, row.time).first->second;
        if (row.time != own.time) {
          add_rates(clusters_[row.cluster].has, span_, own.time, row.time,
                    std::exchange(own.nodes, {}));
        }
        own.time = own.last = row.time;
        own.nodes += {row.cores, row.memory, row.scratch, row.gpus};
      },
      {"time", "cluster", "cores", "memory", "scratch", "gpus"});
  source.each<IdleRow>([&](const IdleRow& row) {
    if (seen.contains(row.cluster))
      seen[row.cluster].last = std::max(seen[row.cluster].last, row.time);
    auto& readings = clusters_[row.cluster].idle;
    for (std::size_t i = 0; i < readings.size(); ++i)
      readings.at(i).add(span_, row.time, static_cast<double>(row.*idle_causes.at(i).second));
  });
  // A cluster that has left the site is in no later checkpoint.
  for (const auto& [name, own] : seen)
    add_rates(clusters_[name].has, span_, own.time, own.last, own.nodes);
}

void Occupancy::add(const JobRow& job, double end) {
  add_rates(clusters_[job.cluster].held, span_, job.start, end,
            {job.cores, job.memory, job.scratch, job.gpus});
  if (job.attempt == 1) waiting_.add(span_, job.submit, job.start, 1);
}

std::vector<double> Occupancy::cores() const {
  std::vector<double> all(bin_count);
  for (const auto& [name, cluster] : clusters_)
    std::ranges::transform(all, cluster.has.front().means(), all.begin(), std::plus{});
  return all;
}

Json Occupancy::clusters() const {
  Json list = Json::array();
  for (const auto& [name, cluster] : clusters_) {
    Json resources = Json::object();
    for (std::size_t i = 0; i < resource_kinds.size(); ++i) {
      const auto has = cluster.has.at(i).means();
      const auto held = cluster.held.at(i).means();
      if (sum_of(has) == 0) continue;
      resources[std::string(resource_kinds.at(i).name)] = {{"has", sum_of(has) / bin_count},
                                                           {"mean", sum_of(held) / sum_of(has)},
                                                           {"series", fractions(held, has)}};
    }
    if (!resources.empty()) list.push_back({{"name", name}, {"resources", std::move(resources)}});
  }
  return list;
}

/// /jobs gives the number of idle cores exactly, and the checkpoints divide it among the causes.
Json Occupancy::idleness() const {
  constexpr double noticeable_wait = 0.5;
  const auto waiting = waiting_.means();
  std::vector<std::vector<double>> idle(recorded_causes + 1, std::vector<double>(bin_count));
  for (const auto& [name, cluster] : clusters_) {
    const auto has = cluster.has.front().means();
    const auto held = cluster.held.front().means();
    std::vector<std::vector<double>> counted;
    counted.reserve(recorded_causes);
    for (const Readings& readings : cluster.idle) counted.push_back(readings.means());
    for (std::size_t bin = 0; bin < bin_count; ++bin) {
      const double cores = std::max(0.0, has[bin] - held[bin]);
      double all = 0;
      for (const auto& cause : counted) all += cause[bin];
      // What an earlier checkpoint saw no demand for may have had some since.
      const bool is_in_doubt =
          waiting[bin] > noticeable_wait && (!cluster.idle.front().has(bin) || all == 0);
      auto& by_default = is_in_doubt ? idle.back() : idle.front();
      by_default[bin] += all > 0 ? cores * counted.front()[bin] / all : cores;
      for (std::size_t i = 1; i < recorded_causes && all > 0; ++i)
        idle[i][bin] += cores * counted[i][bin] / all;
    }
  }
  const auto whole = cores();
  Json causes = Json::object();
  for (std::size_t i = 0; i < idle.size(); ++i) {
    causes[i < recorded_causes ? idle_causes.at(i).first : "unknown"] = {
        {"mean", Sums::ratio(sum_of(idle[i]), sum_of(whole))},
        {"series", fractions(idle[i], whole)}};
  }
  return causes;
}

}  // namespace braid
