#include "global/usage/usage_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "global/store/schema.hpp"

namespace braid {
namespace {

/// The name of the zone in which this host tells the time, such as Europe/Paris.
std::string time_zone() {
  if (const auto zone = variable("TZ")) return zone->substr(zone->starts_with(':') ? 1 : 0);
  std::error_code not_a_link;
  const std::string link = std::filesystem::read_symlink("/etc/localtime", not_a_link);
  constexpr std::string_view marker = "zoneinfo/";
  const auto at = link.find(marker);
  return at == std::string::npos ? "UTC" : link.substr(at + marker.size());
}

/// The rest of `row` holds the job's submit, user, account, name and is_array.
JobRow job_row(const Attempt& attempt, const Outcome& outcome, Query& row) {
  const Placement& at = attempt.placement;
  const double seconds = std::max(0.0, to_seconds(outcome.end - at.start));
  const double core_seconds = static_cast<double>(at.resources.cores) * seconds;
  JobRow job{
      .id = number(attempt.id.job),
      .attempt = attempt.id.number,
      .cluster = attempt.cluster,
      .nodes = at.nodes,
      .state = std::string(name_of(outcome.state)),
      .exit_code = outcome.exit_code.value_or(-1),
      .submit = to_seconds(row.get<Time>()),
      .start = to_seconds(at.start),
      .end = outcome.state == State::Running ? NAN : to_seconds(outcome.end),
      .time_limit = at.time_limit ? to_seconds(*at.time_limit) : NAN,
      .cores = at.resources.cores,
      .memory = at.resources.memory,
      .scratch = at.resources.scratch,
      .gpus = at.resources.gpus,
      .speed = at.speed,
      .core_seconds = core_seconds,
      .standard_core_seconds = outcome.state == State::NodeFail ? 0 : core_seconds * at.speed,
      .cpu_seconds = outcome.consumed.cpu_seconds,
      .max_rss = outcome.consumed.max_rss,
      .max_scratch = outcome.consumed.max_scratch};
  row.read(job.user, job.account, job.name);
  if (row.get<bool>()) job.array_task = attempt.id.task;
  return job;
}

ProbeRow probe_row(const ProbeRun& run) {
  const HplResult& r = run.result;
  return {to_seconds(run.time),
          run.cluster,
          run.node,
          run.kind,
          r.kernel,
          r.n,
          r.nb,
          r.p,
          r.q,
          r.cores,
          r.gflops,
          r.residual,
          r.passed ? 1 : 0};
}

std::string shares_segment(const UsageSnapshot& snapshot) {
  Hdf5File file = Hdf5File::create_in_memory();
  stamp_format(file);
  TableWriter<ShareRow> rows(file);
  for (const ShareView& share : snapshot.shares) {
    rows.add({to_seconds(snapshot.as_of), share.account, share.user.value_or(""), share.entitlement,
              share.usage, share.dominant_share});
  }
  rows.flush();
  return file.image();
}

}  // namespace

UsageFile::UsageFile(std::filesystem::path path, std::filesystem::path segments, Statements store)
    : path_(std::move(path)), segments_(std::move(segments)), store_(std::move(store)) {}

void UsageFile::checkpoint(const UsageSnapshot& snapshot) {
  progress_.clear();
  for (const std::string& image : snapshot.leader_segments) {
    read_table<ProgressRow>(segments_.add(image), [&](const ProgressRow& row) {
      progress_[{row.id, row.task, row.attempt}] = {row.cpu_seconds, row.max_rss, row.max_scratch};
    });
  }
  if (!snapshot.shares.empty()) segments_.add(shares_segment(snapshot));
}

std::vector<std::string> UsageFile::rebuild(const UsageSnapshot& snapshot) {
  Hdf5File file = Hdf5File::create(draft_of(path_));
  stamp_format(file);
  file.set_attribute("as_of", to_seconds(snapshot.as_of));
  file.set_attribute("time_zone", time_zone());
  file.set_attribute("standard_core_gflops", standard_core_gflops);
  write_jobs(file, snapshot);
  TableWriter<ProbeRow> probes(file);
  for (const ProbeRun& run : snapshot.probes) probes.add(probe_row(run));
  probes.flush();
  auto damaged = segments_.copy_into(file);
  file.close();
  if (const auto draft = draft_of(path_);
      snapshot.readers && (::chown(draft.c_str(), ::geteuid(), *snapshot.readers) != 0 ||
                           ::chmod(draft.c_str(), 0640) != 0))
    fail_errno("cannot give it to the operators");
  publish(path_);
  return damaged;
}

std::string UsageFile::excerpt(const Caller& caller) const {
  constexpr std::int64_t most_rows = 2'000'000;
  Hdf5File file = Hdf5File::create_in_memory();
  stamp_format(file);
  TableWriter<JobRow> jobs(file);
  std::int64_t rows = 0;
  read_table<JobRow>(open_usage_file(path_), [&](const JobRow& row) {
    if (!caller.manages_jobs_of(row.user)) return;
    if (++rows > most_rows)
      fail("it has over {} rows; an operator can read usage.h5 itself", most_rows);
    jobs.add(row);
  });
  jobs.flush();
  return file.image();
}

void UsageFile::write_jobs(Hdf5File& file, const UsageSnapshot& snapshot) {
  constexpr std::string_view job_columns = "submit, user, account, name, is_array";
  // An open read keeps SQLite from trimming its log, so the rows are read in short runs.
  constexpr std::int64_t run = 4096;
  const std::string ended = fmt::format(
      "SELECT {}, {}, {} FROM attempts JOIN jobs ON jobs.id = job WHERE row > ? AND row <= ?",
      attempt_columns, end_columns, job_columns);
  TableWriter<JobRow> jobs(file);
  for (std::int64_t after = 0; after < snapshot.last_attempt_row; after += run) {
    const std::int64_t through = std::min(after + run, snapshot.last_attempt_row);
    for (Query row = store_.query(ended, after, through); row.next();) {
      const AttemptEnded attempt = read_ended(row);
      jobs.add(job_row(attempt.attempt, attempt.outcome, row));
    }
  }
  const std::string one_job = fmt::format("SELECT {} FROM jobs WHERE id = ?", job_columns);
  for (const Attempt& attempt : snapshot.running) {
    const AttemptId& id = attempt.id;
    const Outcome so_far{.state = State::Running,
                         .end = snapshot.as_of,
                         .consumed = progress_[{number(id.job), id.task, id.number}]};
    Query row = store_.query(one_job, id.job);
    row.next();
    jobs.add(job_row(attempt, so_far, row));
  }
  jobs.flush();
}

}  // namespace braid
