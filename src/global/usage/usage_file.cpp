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
JobRow whole_row(const Attempt& attempt, const Outcome& outcome, Query& row,
                 const UsageSnapshot& snapshot) {
  JobRow job = job_row(attempt.id, attempt.cluster, attempt.placement, outcome);
  job.submit = to_seconds(row.get<Time>());
  row.read(job.user, job.account, job.name);
  if (row.get<bool>()) job.array_task = attempt.id.task;
  job.cost = cost_of(job, snapshot.prices);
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

template <class Row>
void copy_whole(const Hdf5File& from, Hdf5File& to) {
  TableWriter<Row> rows(to);
  read_table<Row>(from, [&](const Row& row) { rows.add(row); });
  rows.flush();
}

std::string roots_segment(const UsageSnapshot& snapshot) {
  Hdf5File file = Hdf5File::create_in_memory();
  stamp_format(file);
  TableWriter<ShareRow> rows(file);
  for (const ShareView& share : snapshot.shares) rows.add(share_row(snapshot.as_of, share));
  rows.flush();
  write_table(file, snapshot.idle);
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
  segments_.add(roots_segment(snapshot));
}

std::vector<std::string> UsageFile::rebuild(const UsageSnapshot& snapshot) {
  Hdf5File file = Hdf5File::create(draft_of(path_));
  write_header(file, {snapshot.site, to_seconds(snapshot.as_of), time_zone(), snapshot.currency});
  write_table(file, snapshot.prices);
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
  const Hdf5File whole = open_usage_file(path_);
  Hdf5File file = Hdf5File::create_in_memory();
  UsageHeader header = read_header(whole);
  if (!caller.is_operator) header.only_user = caller.name;
  write_header(file, header);
  copy_whole<SampleRow>(whole, file);
  copy_whole<ShareRow>(whole, file);
  copy_whole<IdleRow>(whole, file);
  copy_whole<PriceRow>(whole, file);
  copy_whole<ProbeRow>(whole, file);
  TableWriter<JobRow> jobs(file);
  std::int64_t rows = 0;
  read_table<JobRow>(whole, [&](const JobRow& row) {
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
      jobs.add(whole_row(attempt.attempt, attempt.outcome, row, snapshot));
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
    jobs.add(whole_row(attempt, so_far, row, snapshot));
  }
  jobs.flush();
}

}  // namespace braid
