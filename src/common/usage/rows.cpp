#include "common/usage/rows.hpp"

#include "common/base/failure.hpp"
#include "common/base/units.hpp"

namespace braid {
namespace {

constexpr const char* unix_time = "s since 1970-01-01 UTC";

}  // namespace

const std::vector<Column<JobRow>>& JobRow::columns() {
  using R = JobRow;
  static const std::vector<Column<R>> all{
      {&R::id, {"id", "", "The job's id, which the tasks of an array share"}},
      {&R::array_task, {"array_task", "", "The array index; -1 for a single job"}},
      {&R::attempt, {"attempt", "", "1 for the first run, and one more for each rerun"}},
      {&R::name, {"name", "", "The job's name"}},
      {&R::user, {"user", "", "The submitter's login"}},
      {&R::account, {"account", "", "The account that is charged"}},
      {&R::cluster, {"cluster", "", "The cluster that ran it"}},
      {&R::nodes, {"nodes", "", "The nodes that ran it, joined by commas"}},
      {&R::state, {"state", "", "How the attempt ended, or RUNNING"}},
      {&R::exit_code, {"exit_code", "", "128 + n after signal n; -1 if there is none"}},
      {&R::submit, {"submit", unix_time, "When the job was submitted"}},
      {&R::start, {"start", unix_time, "When the attempt was given its resources"}},
      {&R::end, {"end", unix_time, "When its last process ended; NaN while it runs"}},
      {&R::time_limit, {"time_limit", "s", "Its limit, stretched for its node; NaN for none"}},
      {&R::cores, {"cores", "cores", "Cores held"}},
      {&R::memory, {"memory", "bytes", "Memory held"}},
      {&R::scratch, {"scratch", "bytes", "Scratch space held"}},
      {&R::gpus, {"gpus", "GPUs", "GPUs held"}},
      {&R::speed, {"speed", "standard cores per core", "The node's speed when it started"}},
      {&R::core_seconds,
       {"core_seconds", "core s", "cores * (end - start), to as_of while it runs"}},
      {&R::standard_core_seconds,
       {"standard_core_seconds", "standard core s",
        "The charge: core_seconds * speed; 0 for NODE_FAIL"}},
      {&R::cpu_seconds,
       {"cpu_seconds", "s", "User and system time of all its processes; NaN if simulated"}},
      {&R::max_rss,
       {"max_rss", "bytes",
        "The most resident memory seen, summed over its nodes; -1 if simulated"}},
      {&R::max_scratch,
       {"max_scratch", "bytes", "The most space seen in its TMPDIR; -1 if simulated"}},
      {&R::cost,
       {"cost", "currency",
        "What it held, at the /prices of its start; 0 for NODE_FAIL, NaN with no prices"}},
  };
  return all;
}

const std::vector<Column<SampleRow>>& SampleRow::columns() {
  using R = SampleRow;
  static const std::vector<Column<R>> all{
      {&R::time, {"time", unix_time, "When the sample was taken"}},
      {&R::node, {"node", "", "The node"}},
      {&R::cluster, {"cluster", "", "Its cluster"}},
      {&R::cores, {"cores", "cores", "Cores that the node has"}},
      {&R::allocated_cores, {"allocated_cores", "cores", "Cores that jobs held"}},
      {&R::used_cores, {"used_cores", "cores", "Cores that jobs kept busy"}},
      {&R::memory, {"memory", "bytes", "Memory that the node has"}},
      {&R::allocated_memory, {"allocated_memory", "bytes", "Memory that jobs held"}},
      {&R::used_memory, {"used_memory", "bytes", "Resident memory of jobs"}},
      {&R::scratch, {"scratch", "bytes", "Scratch space that the node has"}},
      {&R::allocated_scratch, {"allocated_scratch", "bytes", "Scratch space that jobs held"}},
      {&R::used_scratch, {"used_scratch", "bytes", "Space taken in jobs' TMPDIRs"}},
      {&R::gpus, {"gpus", "GPUs", "GPUs that the node has"}},
      {&R::allocated_gpus, {"allocated_gpus", "GPUs", "GPUs that jobs held"}},
  };
  return all;
}

const std::vector<Column<ShareRow>>& ShareRow::columns() {
  using R = ShareRow;
  static const std::vector<Column<R>> all{
      {&R::time, {"time", unix_time, "When the shares were read"}},
      {&R::account, {"account", "", "The account, which includes those nested in it"}},
      {&R::user, {"user", "", "Empty, unless the row is one user's use of the account"}},
      {&R::entitlement, {"entitlement", "fraction", "Its part of the site, by the weights"}},
      {&R::usage, {"usage", "standard core s", "What it used in the fair-share window"}},
      {&R::dominant_share, {"dominant_share", "fraction", "Its largest part of any one resource"}},
      {&R::usage_share, {"usage_share", "fraction", "Its part of all use in the window"}},
      {&R::fair_share, {"fair_share", "fraction", "What that should be, among those with work"}},
      {&R::pending, {"pending", "tasks", "Its jobs and array tasks that waited"}},
      {&R::site_fairness,
       {"site_fairness", "fraction", "1, less how far all who waited were behind"}},
  };
  return all;
}

const std::vector<Column<IdleRow>>& IdleRow::columns() {
  using R = IdleRow;
  static const std::vector<Column<R>> all{
      {&R::time, {"time", unix_time, "When the cores were counted"}},
      {&R::cluster, {"cluster", "", "The cluster"}},
      {&R::no_demand,
       {"no_demand", "cores", "Idle since no job that was ready could use the cluster"}},
      {&R::memory, {"memory", "cores", "Idle since their node had too little memory free"}},
      {&R::scratch, {"scratch", "cores", "Idle since it had too little scratch space free"}},
      {&R::gpus, {"gpus", "cores", "Idle since it had too few GPUs free"}},
      {&R::reserved,
       {"reserved", "cores", "Idle while kept for a larger job or a maintenance window"}},
      {&R::other,
       {"other", "cores",
        "Idle since those who waited were at a limit, or wanted more or other nodes"}},
      {&R::down, {"down", "cores", "Idle since their node was down, drained or in maintenance"}},
  };
  return all;
}

const std::vector<Column<PriceRow>>& PriceRow::columns() {
  using R = PriceRow;
  static const std::vector<Column<R>> all{
      {&R::since,
       {"since", unix_time,
        "They hold for attempts that start from then on; the first, for all before"}},
      {&R::standard_core_hour,
       {"standard_core_hour", "currency", "For a standard core, for an hour"}},
      {&R::memory_gib_hour, {"memory_gib_hour", "currency", "For a GiB of memory, for an hour"}},
      {&R::scratch_gib_hour,
       {"scratch_gib_hour", "currency", "For a GiB of scratch space, for an hour"}},
      {&R::gpu_hour, {"gpu_hour", "currency", "For a GPU, for an hour"}},
  };
  return all;
}

const std::vector<Column<ProbeRow>>& ProbeRow::columns() {
  using R = ProbeRow;
  static const std::vector<Column<R>> all{
      {&R::time, {"time", unix_time, "When the run ended"}},
      {&R::cluster, {"cluster", "", "The cluster"}},
      {&R::node, {"node", "", "The node, or the first of several"}},
      {&R::kind, {"kind", "", "quick (one problem on each core) or hpl (netlib's program)"}},
      {&R::kernel, {"kernel", "", "The OpenBLAS kernel of a quick probe"}},
      {&R::n, {"n", "", "The order of the matrix"}},
      {&R::nb, {"nb", "", "The block size"}},
      {&R::p, {"p", "", "Rows of the process grid"}},
      {&R::q, {"q", "", "Columns of the process grid"}},
      {&R::cores, {"cores", "cores", "Cores that took part"}},
      {&R::gflops, {"gflops", "GFLOP/s", "The rate of those cores together"}},
      {&R::residual, {"residual", "", "HPL's scaled residual"}},
      {&R::passed, {"passed", "", "1 if the residual was below the threshold, else 0"}},
  };
  return all;
}

const std::vector<Column<ProgressRow>>& ProgressRow::columns() {
  using R = ProgressRow;
  static const std::vector<Column<R>> all{
      {&R::id, {"id", "", "The job's id"}},
      {&R::task, {"task", "", "The array index; 0 for a single job"}},
      {&R::attempt, {"attempt", "", "The attempt's number"}},
      {&R::cpu_seconds, {"cpu_seconds", "s", "User and system time so far"}},
      {&R::max_rss, {"max_rss", "bytes", "The most resident memory so far"}},
      {&R::max_scratch, {"max_scratch", "bytes", "The most scratch space so far"}},
  };
  return all;
}

void write_header(Hdf5File& file, const UsageHeader& header) {
  stamp_format(file);
  file.set_attribute("site", header.site);
  file.set_attribute("as_of", header.as_of);
  file.set_attribute("time_zone", header.time_zone);
  file.set_attribute("currency", header.currency);
  file.set_attribute("only_user", header.only_user);
  file.set_attribute("standard_core_gflops", standard_core_gflops);
}

UsageHeader read_header(const Hdf5File& file) {
  return {file.text_attribute("site"), file.number_attribute("as_of"),
          file.text_attribute("time_zone"), file.text_attribute("currency"),
          file.text_attribute("only_user")};
}

void stamp_format(Hdf5File& file) { file.set_attribute("format_version", usage_format_version); }

Hdf5File of_known_format(Hdf5File file) {
  const double version = file.number_attribute("format_version");
  if (version > usage_format_version) {
    fail("it has format {}, and this Braid reads up to {}", version, usage_format_version);
  }
  return file;
}

}  // namespace braid
