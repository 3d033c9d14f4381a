// Reads a site's own usage.h5 as a trace.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/simulation/trace.hpp"
#include "common/usage/rows.hpp"

namespace braid {
namespace {

/// The clusters and their nodes, as they were last sampled.
Layout sampled_clusters(const Hdf5File& file) {
  std::map<std::string, std::pair<double, ClusterLayout>> latest;
  read_table<SampleRow>(
      file,
      [&](const SampleRow& row) {
        auto& [time, cluster] = latest[row.cluster];
        if (std::exchange(time, row.time) != row.time) cluster = {row.cluster};
        cluster.nodes.push_back(
            {.name = row.node, .capacity = {row.cores, row.memory, row.scratch, row.gpus}});
      },
      {"time", "node", "cluster", "cores", "memory", "scratch", "gpus"});
  Layout layout;
  for (auto& [name, sampled] : latest) layout.push_back(std::move(sampled.second));
  return layout;
}

/// Memory and scratch that are no more than the job's cores' part are taken not to have been named.
Request request_of(const JobRow& row, const Resources& node) {
  const auto count = static_cast<int>(1 + std::ranges::count(row.nodes, ','));
  Request request{.tasks = static_cast<int>(row.cores),
                  .least_nodes = count,
                  .most_nodes = count,
                  .gpus = static_cast<int>(row.gpus / count)};
  const Resources unnamed = need_on(node, request, (request.tasks + count - 1) / count) * count;
  const Resources by_core = need_on(node, request, 1) * request.tasks;
  if (row.memory != unnamed.memory && row.memory != by_core.memory && row.memory > 0)
    request.memory = row.memory / count;
  if (row.scratch > unnamed.scratch) request.scratch = row.scratch / count;
  return request;
}

std::optional<std::string> cause_to_skip(const JobRow& row) {
  const State state = state_named(row.state);
  if (state == State::Running) return "still running";
  if (!ends_its_run(state)) return "an interrupted attempt";
  if (row.end <= row.start || row.speed <= 0 || row.cores < 1) return "no run time";
  return std::nullopt;
}

}  // namespace

Trace read_usage_trace(const std::filesystem::path& file) {
  const Hdf5File usage = open_usage_file(file);
  Trace trace{.clusters = sampled_clusters(usage), .calendar = {0, read_header(usage).time_zone}};
  std::map<std::string, Resources> nodes;
  for (const ClusterLayout& cluster : trace.clusters) {
    for (const NodeLayout& node : cluster.nodes) nodes[node.name] = node.capacity;
  }

  std::map<std::pair<std::int64_t, std::int64_t>, TraceJob> in_order;
  std::map<std::string, double> speeds;
  read_table<JobRow>(usage, [&](const JobRow& row) {
    speeds[row.cluster] = row.speed;
    if (const auto cause = cause_to_skip(row)) {
      ++trace.skipped[*cause];
      return;
    }
    TraceJob& job = in_order[{row.id, row.array_task}] = {
        .number = row.array_task < 0 ? std::to_string(row.id)
                                     : fmt::format("{}_{}", row.id, row.array_task),
        .submit = row.submit,
        .work = (row.end - row.start) * row.speed,
        .request = request_of(row, nodes[row.nodes.substr(0, row.nodes.find(','))]),
        .widest = row.cores,
        .user = row.user,
        .account = row.account,
        .name = row.name};
    if (!std::isnan(row.time_limit)) job.limit = row.time_limit * row.speed;
  });
  for (auto& [id, job] : in_order) trace.jobs.push_back(std::move(job));

  double standard_cores = 0;
  for (ClusterLayout& cluster : trace.clusters) {
    if (speeds.contains(cluster.name)) cluster.declared_speed = speeds.at(cluster.name);
    for (const NodeLayout& node : cluster.nodes) {
      trace.cores += node.capacity.cores;
      standard_cores +=
          static_cast<double>(node.capacity.cores) * cluster.declared_speed.value_or(1);
    }
  }
  if (standard_cores > 0) trace.speed = standard_cores / static_cast<double>(trace.cores);
  return trace;
}

}  // namespace braid
