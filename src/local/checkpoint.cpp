#include "local/checkpoint.hpp"

#include "common/usage/rows.hpp"

namespace braid {

Segment checkpoint_of(const Cluster& cluster, const Crews& crews, const std::string& name,
                      Time now) {
  std::vector<SampleRow> samples;
  for (const auto& node : cluster.nodes()) {
    const Resources& capacity = node.capacity;
    const Resources allocated =
        capacity - cluster.offer().runs().holding(static_cast<int>(samples.size())).free;
    samples.push_back({.time = to_seconds(now),
                       .node = node.name,
                       .cluster = name,
                       .cores = capacity.cores,
                       .allocated_cores = allocated.cores,
                       .memory = capacity.memory,
                       .allocated_memory = allocated.memory,
                       .scratch = capacity.scratch,
                       .allocated_scratch = allocated.scratch,
                       .gpus = capacity.gpus,
                       .allocated_gpus = allocated.gpus});
  }
  std::vector<ProgressRow> running;
  for (const auto& [id, crew] : crews.all()) {
    if (crew.ended) continue;
    Consumption consumed;
    for (const auto& [place, member] : crew.members) {
      consumed += member.outcome ? member.outcome->consumed : member.progress.consumed;
      if (member.outcome || member.node >= samples.size()) continue;
      SampleRow& sample = samples[member.node];
      sample.used_cores += member.progress.cores;
      sample.used_memory += member.progress.memory;
      sample.used_scratch += member.progress.scratch;
    }
    const auto& [cpu_seconds, max_rss, max_scratch] = consumed;
    running.push_back({number(id.job), id.task, id.number, cpu_seconds, max_rss, max_scratch});
  }
  Hdf5File file = Hdf5File::create_in_memory();
  stamp_format(file);
  write_table(file, samples);
  write_table(file, running);
  return {file.image()};
}

}  // namespace braid
