#include "analysis/usage/swf_export.hpp"

#include <map>

#include "common/base/text.hpp"
#include "common/job/job.hpp"

namespace braid {
namespace {

/// SWF has numbers where Braid has names. They count from 1, in the order of first sight.
class Numbering {
 public:
  int operator()(const std::string& name) {
    return numbers_.try_emplace(name, static_cast<int>(numbers_.size()) + 1).first->second;
  }

  void explain(std::FILE* output, std::string_view field) const {
    for (const auto& [name, number] : numbers_)
      fmt::print(output, "; Note: {} {} is {}\n", field, number, printable(name));
  }

 private:
  std::map<std::string, int> numbers_;
};

/// -1 stands for what is not known.
struct SwfJob {
  std::int64_t submit;
  std::int64_t wait;
  std::int64_t run;
  std::int64_t cores;
  std::int64_t cpu_each;
  std::int64_t used_kibibytes_each;
  std::int64_t limit;
  std::int64_t kibibytes_each;
  int status;
  int user;
  int account;
  int cluster;
  std::size_t position;
};

std::int64_t whole(double value) {
  return value >= 0 && value < 1e15 ? std::llround(std::ceil(value - 1e-3)) : -1;
}

std::int64_t cores_at_last(const Source& source) {
  std::map<std::string, std::pair<double, std::int64_t>> clusters;
  source.each<SampleRow>(
      [&](const SampleRow& row) {
        auto& [time, cores] = clusters[row.cluster];
        cores = row.cores + (std::exchange(time, row.time) == row.time ? cores : 0);
      },
      {"time", "cluster", "cores"});
  std::int64_t all = 0;
  for (const auto& [name, last] : clusters) all += last.second;
  return all;
}

}  // namespace

void export_swf(const std::vector<Source>& sources, const UsageQuery& query, std::FILE* output) {
  Numbering users;
  Numbering accounts;
  Numbering clusters;
  std::vector<SwfJob> jobs;
  std::int64_t cores = 0;
  for (const Source& source : sources) {
    const Span span = source.enter_zone(query.from, query.to);
    cores += cores_at_last(source);
    source.each<JobRow>([&](const JobRow& row) {
      const State state = state_named(row.state);
      if (!span.holds(row.submit) || !ends_its_run(state) || row.cores < 1) return;
      const auto each = [&](double amount) {
        return whole(amount / static_cast<double>(row.cores));
      };
      const auto kibibytes = [&](Bytes size) {
        return size > 0 ? each(static_cast<double>(size) / kibibyte) : -1;
      };
      const int failure = state == State::Cancelled ? 5 : 0;
      jobs.push_back({std::llround(std::floor(row.submit)),
                      std::llround(std::max(0.0, row.start - row.submit)),
                      std::max<std::int64_t>(1, whole(source.end_of(row) - row.start)), row.cores,
                      each(row.cpu_seconds), kibibytes(row.max_rss), whole(row.time_limit),
                      kibibytes(row.memory), state == State::Completed ? 1 : failure,
                      users(row.user), accounts(row.account), clusters(row.cluster), jobs.size()});
    });
  }
  std::ranges::sort(jobs, {},
                    [](const SwfJob& job) { return std::pair(job.submit, job.position); });

  const std::int64_t origin = jobs.empty() ? 0 : jobs.front().submit;
  fmt::print(output,
             "; Version: 2.2\n; Conversion: braid usage --swf\n; MaxJobs: {0}\n; MaxRecords: {0}\n"
             "; Preemption: No\n; UnixStartTime: {1}\n; TimeZoneString: {2}\n; MaxProcs: {3}\n",
             jobs.size(), origin, printable(sources.front().header().time_zone), cores);
  users.explain(output, "user");
  accounts.explain(output, "group");
  clusters.explain(output, "partition");
  std::int64_t number = 0;
  for (const SwfJob& job : jobs) {
    fmt::print(output, "{} {} {} {} {} {} {} {} {} {} {} {} {} -1 -1 {} -1 -1\n", ++number,
               job.submit - origin, job.wait, job.run, job.cores, job.cpu_each,
               job.used_kibibytes_each, job.cores, job.limit, job.kibibytes_each, job.status,
               job.user, job.account, job.cluster);
  }
}

}  // namespace braid
