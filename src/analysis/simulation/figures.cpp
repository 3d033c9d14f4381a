#include "analysis/simulation/figures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace braid {

Figures figures_of(const Scenario& scenario, const Schedule& schedule) {
  constexpr double shortest_counted_run = 10;
  Figures figures{.jobs = std::ssize(schedule)};
  for (const auto& [cause, jobs] : scenario.skipped) {
    figures.skipped_by_cause.push_back({cause, jobs});
    figures.skipped += jobs;
  }
  for (const ClusterLayout& cluster : scenario.layout) {
    for (const NodeLayout& node : cluster.nodes) figures.cores += node.capacity.cores;
  }
  double core_seconds = 0;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const double wait = to_seconds(schedule[i].start - scenario.arrivals[i].submit);
    const double run = to_seconds(schedule[i].end - schedule[i].start);
    figures.mean_wait += wait;
    figures.max_wait = std::max(figures.max_wait, wait);
    figures.mean_turnaround += wait + run;
    figures.mean_bounded_slowdown +=
        std::max(1.0, (wait + run) / std::max(run, shortest_counted_run));
    core_seconds += run * static_cast<double>(schedule[i].cores);
  }
  for (double* sum :
       {&figures.mean_wait, &figures.mean_turnaround, &figures.mean_bounded_slowdown}) {
    *sum /= static_cast<double>(figures.jobs);
  }
  const Duration span =
      std::ranges::max(schedule, {}, &Ran::end).end - scenario.arrivals.front().submit;
  figures.utilization =
      core_seconds / to_seconds(std::max(span, Duration{1})) / static_cast<double>(figures.cores);
  return figures;
}

std::string skips_text(const Scenario& scenario) {
  std::vector<std::string> counts;
  counts.reserve(scenario.skipped.size());
  for (const auto& [cause, jobs] : scenario.skipped)
    counts.push_back(fmt::format("{}: {}", cause, jobs));
  return join(counts, "; ");
}

std::string figures_text(const Scenario& scenario, const Figures& figures) {
  std::string text;
  const auto line = [&](std::string_view label, const auto& value) {
    text += fmt::format("{:<23}{}\n", label, value);
  };
  const auto span = [](double seconds) { return format_duration(from_seconds(seconds)); };
  line("Site",
       counted(figures.cores, "core") + " in " + counted(std::ssize(scenario.layout), "cluster"));
  line("Jobs", figures.jobs);
  line("Skipped",
       figures.skipped == 0 ? "0" : fmt::format("{} ({})", figures.skipped, skips_text(scenario)));
  line("Mean wait", span(figures.mean_wait));
  line("Longest wait", span(figures.max_wait));
  line("Mean turnaround", span(figures.mean_turnaround));
  line("Mean bounded slowdown", fmt::format("{:.2f}", figures.mean_bounded_slowdown));
  line("Utilization", fmt::format("{:.1f}%", 100 * figures.utilization));
  return text;
}

std::string schedule_csv(const Scenario& scenario, const Schedule& schedule) {
  const auto seconds = [](Time time) {
    std::string digits = fmt::format("{:.6f}", to_seconds(time - trace_origin));
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.ends_with('.')) digits.pop_back();
    return digits;
  };
  std::string text = "job,submit,start,end,cores,cluster\n";
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const auto& [start, end, cores, cluster] = schedule[i];
    text += fmt::format("{},{},{},{},{},{}\n", scenario.arrivals[i].job.number,
                        seconds(scenario.arrivals[i].submit), seconds(start), seconds(end), cores,
                        csv_cell(scenario.layout[cluster].name));
  }
  return text;
}

}  // namespace braid
