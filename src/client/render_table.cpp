#include <fmt/format.h>

#include <cmath>

#include "client/render.hpp"
#include "common/base/table.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

/// An empty cell for a value that is not known.
template <class Value, class Format>
std::string cell(const std::optional<Value>& value, Format format) {
  return value ? format(*value) : std::string();
}

std::string whole(std::int64_t value) { return std::to_string(value); }
std::string tenths(double value) { return fmt::format("{:.1f}", value); }
std::string brief(double value) { return fmt::format("{:.3g}", value); }
std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }
std::string listed(const std::vector<std::string>& names) { return join(names, ","); }

std::string shortened(std::string text) {
  constexpr std::size_t most = 30;
  if (text.size() <= most) return text;
  std::size_t kept = most - 3;
  while (kept > 0 && (text[kept] & 0xC0) == 0x80) --kept;  // never inside a UTF-8 character
  text.resize(kept);
  return text + "...";
}

std::string run_time(const JobView& job, Time now) {
  return cell(job.start,
              [&](Time start) { return format_duration(job.end.value_or(now) - start); });
}

std::string cause_of(const JobView& job) {
  if (job.reason || job.state != State::Failed) return job.reason.value_or("");
  return cell(job.exit_code, [](int code) { return fmt::format("exit code {}", code); });
}

}  // namespace

std::string as_table(const std::vector<JobView>& jobs) {
  const Time now = wall_time();
  Table table({"ID", "NAME", "USER", "ACCOUNT", "STATE", ">CORES", ">TIME", ">LIMIT", "CLUSTER",
               "NODES", ">STARTS IN", "REASON"});
  for (const JobView& job : jobs) {
    table.add({shortened(text_of(job.ref())), shortened(job.name), job.user, job.account,
               std::string(name_of(job.state)), whole(job.cores), run_time(job, now),
               cell(job.time_limit, format_duration), job.cluster.value_or(""),
               shortened(cell(job.nodes, listed)),
               cell(job.expected_start, [&](Time start) { return format_duration(start - now); }),
               cause_of(job)});
  }
  return table.text();
}

std::string as_table(const std::vector<ClusterView>& clusters) {
  Table table(
      {"CLUSTER", ">NODES", ">CORES", ">BUSY", ">MEMORY", ">GPUS", ">GFLOP/S", ">SPEED", "RATING"});
  for (const ClusterView& c : clusters) {
    table.add({c.name, whole(c.nodes), whole(c.cores), whole(c.allocated_cores),
               format_size(c.memory), whole(c.gpus), tenths(c.gflops), brief(c.speed), c.rating});
  }
  return table.text();
}

std::string as_table(const std::vector<NodeView>& nodes) {
  Table table({"NODE", "CLUSTER", "HOST", ">RANK", "STATE", ">CORES", ">BUSY", ">MEMORY",
               ">SCRATCH", ">GPUS", ">SPEED", "NOTE"});
  for (const NodeView& n : nodes) {
    table.add({n.name, n.cluster, n.host, whole(n.rank), n.state, whole(n.cores),
               whole(n.allocated_cores), format_size(n.memory), format_size(n.scratch),
               whole(n.gpus), cell(n.speed, brief), n.reason.value_or("")});
  }
  return table.text();
}

std::string as_table(const std::vector<ShareView>& shares) {
  Table table({"ACCOUNT", "USER", ">WEIGHT", "ENTITLED TO", ">HOLDS", "OF", ">STD CORE-HOURS",
               ">USED", ">FAIR", ">DISTANCE", ">PENDING"});
  for (const ShareView& s : shares) {
    std::string entitled =
        fmt::format("{:g} cores, {} memory, {} scratch", std::floor(s.entitled_cores * 10) / 10,
                    format_size(s.entitled_memory), format_size(s.entitled_scratch));
    if (s.entitled_gpus > 0)
      entitled += fmt::format(", {:g} GPUs", std::floor(s.entitled_gpus * 10) / 10);
    table.add({s.account, s.user.value_or(""), fmt::format("{:g}", s.weight), entitled,
               percent(s.dominant_share), s.dominant_resource.value_or(""), format_hours(s.usage),
               percent(s.usage_share), percent(s.fair_share),
               fmt::format("{:+.1f}", 100 * s.distance), whole(s.pending)});
  }
  return fmt::format("{}\nFairness: {}\n", table.text(),
                     percent(shares.empty() ? 1 : shares.front().site_fairness));
}

std::string as_brief_table(const std::vector<ShareView>& shares) {
  Table table({"ACCOUNT", "USER", ">CORES", ">HOLDS", ">USED", ">FAIR", ">PENDING"});
  for (const ShareView& s : shares) {
    table.add({s.account, s.user.value_or(""), whole(s.running_cores), percent(s.dominant_share),
               percent(s.usage_share), percent(s.fair_share), whole(s.pending)});
  }
  return table.text();
}

std::string as_table(const std::vector<Closure>& windows) {
  Table table({">ID", "START", "END", ">COUNT", "NODES", "REASON"});
  for (const Closure& w : windows) {
    table.add({whole(w.id), local_time(w.start), cell(w.end, local_time),
               whole(std::ssize(w.nodes)), shortened(listed(w.nodes)), w.reason});
  }
  return table.text();
}

std::string as_table(const std::vector<ProbeView>& probes) {
  Table table({"NODE", "CLUSTER", ">N", ">NB", ">CORES", ">GFLOP/S", ">PER CORE", ">RESIDUAL",
               ">SPEED", "STATUS"});
  for (const ProbeView& p : probes) {
    table.add({p.node, p.cluster, cell(p.n, whole), cell(p.nb, whole), cell(p.cores, whole),
               cell(p.gflops, tenths),
               cell(p.gflops, [&](double all) { return tenths(all / p.cores.value_or(1)); }),
               cell(p.residual, brief), cell(p.speed, brief),
               p.reason ? p.status + ": " + *p.reason : p.status});
  }
  return table.text();
}

std::string as_table(const ShownJob& job) {
  const auto& [view, detail] = job;
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("{:<12}{}\n", label, printable(value));
  };
  std::vector<std::string> counts;
  counts.reserve(detail.task_states.size());
  for (const auto& [state, tasks] : detail.task_states)
    counts.push_back(fmt::format("{} {}", tasks, name_of(state)));
  line("Job", text_of(view.ref()));
  line("Name", view.name);
  line("User", view.user);
  line("Account", view.account);
  line("State", std::string(name_of(view.state)));
  line("Array", join(counts, ", "));
  line("Reason", view.reason.value_or(""));
  line("Exit code", cell(view.exit_code, whole));
  line("Cluster", view.cluster.value_or(""));
  line("Nodes", cell(view.nodes, listed));
  line("Tasks", whole(view.tasks));
  line("Cores", whole(view.cores));
  line("Memory", cell(view.memory, format_size));
  line("Scratch", cell(view.scratch, format_size));
  line("GPUs", view.gpus > 0 ? whole(view.gpus) : "");
  line("Time limit", view.time_limit ? format_duration(*view.time_limit) : "none");
  line("Submitted", local_time(view.submit));
  line("Depends on", detail.dependency.value_or(""));
  line("Not before", cell(detail.begin, local_time));
  line("Expected", cell(view.expected_start, local_time));
  line("Started", cell(view.start, local_time));
  line("Ended", cell(view.end, local_time));
  line("Run time", run_time(view, wall_time()));
  line("CPU time", cell(view.cpu_seconds,
                        [](double seconds) { return format_duration(from_seconds(seconds)); }));
  line("Peak memory", cell(view.max_rss, format_size));
  line("Attempts", whole(view.attempts));
  line("Directory", detail.directory);
  if (detail.staging) {
    line("Stage in", join(detail.staging->in, ", "));
    line("Stage out", join(detail.staging->out, ", "));
  }
  line("Command", join(detail.command, " "));
  line("Output", detail.output.value_or(""));
  line("Errors", detail.error == detail.output ? "" : detail.error.value_or(""));
  line("Recorded", join(detail.notes, " "));
  return text;
}

std::string verdict_on(const JobView& job) {
  const std::string cause = cause_of(job);
  return printable(fmt::format("job {} is {}{}{}", text_of(job.ref()), name_of(job.state),
                               cause.empty() ? "" : ": ", cause));
}

}  // namespace braid
