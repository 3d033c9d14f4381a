#include "global/store/schema.hpp"

#include "common/base/failure.hpp"

namespace braid {
namespace {

constexpr int format_version = 1;

// An exclusive lock needs no shared memory, so the write-ahead log is safe on NFS too.
constexpr const char* settings = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
)";

// Times are microseconds since 1970, and durations are microseconds.
constexpr const char* tables = R"(
  BEGIN;
  CREATE TABLE site (
    id TEXT NOT NULL, epoch INTEGER NOT NULL, host TEXT, alive INTEGER NOT NULL,
    safe_after INTEGER NOT NULL, is_shared INTEGER NOT NULL);
  INSERT INTO site VALUES (lower(hex(randomblob(12))), 0, NULL, 0, 0, 0);

  -- Each is kept once, however many jobs have it.
  CREATE TABLE scripts (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);
  CREATE TABLE environments (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);

  -- The state is null until the job's last task has ended. The spec stays as it was submitted.
  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, submit INTEGER NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,
    name TEXT NOT NULL, is_array INTEGER NOT NULL, state TEXT, spec BLOB NOT NULL,
    script INTEGER NOT NULL, amended_spec BLOB);

  -- What a job needs to run, and may not keep for ever. The row goes some time after it has ended.
  CREATE TABLE secrets (
    job INTEGER PRIMARY KEY, environment INTEGER NOT NULL, signature BLOB NOT NULL, ended INTEGER);
  CREATE INDEX secrets_by_environment ON secrets (environment);
  CREATE INDEX secrets_by_end ON secrets (ended) WHERE ended IS NOT NULL;

  CREATE TABLE running (
    job INTEGER, task INTEGER, number INTEGER, epoch INTEGER, cluster TEXT, nodes TEXT,
    cores INTEGER, memory INTEGER, scratch INTEGER, gpus INTEGER, speed REAL, time_limit INTEGER,
    start INTEGER, stop_as TEXT, has_lease INTEGER, PRIMARY KEY (job, task)) WITHOUT ROWID;

  -- Ended attempts. Rows are only ever added, so a row number marks a moment in the history.
  CREATE TABLE attempts (
    row INTEGER PRIMARY KEY,
    job INTEGER, task INTEGER, number INTEGER, epoch INTEGER, cluster TEXT, nodes TEXT,
    cores INTEGER, memory INTEGER, scratch INTEGER, gpus INTEGER, speed REAL, time_limit INTEGER,
    start INTEGER, outcome TEXT, exit_code INTEGER, reason TEXT, end INTEGER, cpu_seconds REAL,
    max_rss INTEGER, max_scratch INTEGER, ends_task INTEGER, UNIQUE (job, task, number));

  -- Tasks that were cancelled while they waited.
  CREATE TABLE cancellations (job INTEGER, tasks TEXT, time INTEGER, reason TEXT);
  CREATE INDEX cancellations_by_job ON cancellations (job);

  -- Maintenance windows, and drains, which have no end. Nodes are joined by commas.
  CREATE TABLE closures (id INTEGER PRIMARY KEY, nodes TEXT, start INTEGER, end INTEGER, reason TEXT);

  -- What each host of the site file was like when it last answered.
  CREATE TABLE hosts (entry TEXT PRIMARY KEY, host TEXT, hardware BLOB);

  -- The answers to recent requests, for clients that ask again. Tokens rise with time.
  CREATE TABLE answers (token TEXT PRIMARY KEY, time INTEGER, reply BLOB) WITHOUT ROWID;

  -- Which clusters saw a directory when they last answered. A place is a digest.
  CREATE TABLE surveys (place BLOB PRIMARY KEY, visibility BLOB) WITHOUT ROWID;

  -- Jobs that did not complete, and that no wait has reported.
  CREATE TABLE unreported (job INTEGER PRIMARY KEY);

  -- A row for each change of the site's prices.
  CREATE TABLE prices (since REAL, standard_core_hour REAL, memory_gib_hour REAL, scratch_gib_hour REAL, gpu_hour REAL);

  CREATE TABLE kind_ratings (kind TEXT PRIMARY KEY, speed REAL, dissent INTEGER);
  CREATE TABLE node_ratings (node TEXT PRIMARY KEY, kind TEXT, gflops_per_core REAL, kernel TEXT);
  CREATE TABLE probes (
    time INTEGER, cluster TEXT, node TEXT, kind TEXT, kernel TEXT, n INTEGER, nb INTEGER,
    p INTEGER, q INTEGER, cores INTEGER, gflops REAL, residual REAL, passed INTEGER);
)";

}  // namespace

void open_schema(Database& database) {
  database.run_script(settings);
  const int version = database.statements().one<int>("PRAGMA user_version").value_or(0);
  if (version > format_version) {
    fail("state.db has format {}, and this Braid reads up to {}; use the newer Braid that wrote it",
         version, format_version);
  }
  if (version == 0) {
    database.run_script(
        fmt::format("{} PRAGMA user_version = {}; COMMIT;", tables, format_version));
  }
}

void bind_attempt(Query& query, const Attempt& attempt) {
  const auto& [job, task, number, epoch] = attempt.id;
  const Placement& at = attempt.placement;
  const auto& [cores, memory, scratch, gpus] = at.resources;
  query.bind_all(job, task, number, epoch, attempt.cluster, at.nodes, cores, memory, scratch, gpus,
                 at.speed, at.time_limit, at.start);
}

Attempt read_attempt(Query& query) {
  Attempt attempt;
  auto& [job, task, number, epoch] = attempt.id;
  Placement& at = attempt.placement;
  auto& [cores, memory, scratch, gpus] = at.resources;
  query.read(job, task, number, epoch, attempt.cluster, at.nodes, cores, memory, scratch, gpus,
             at.speed, at.time_limit, at.start);
  return attempt;
}

void bind_end(Query& query, const AttemptEnded& ended) {
  const auto& [state, exit_code, reason, end, consumed, fault, kept, is_void] = ended.outcome;
  query.bind_all(state, exit_code, reason, end, consumed.cpu_seconds, consumed.max_rss,
                 consumed.max_scratch, ended.ends_task);
}

AttemptEnded read_ended(Query& query) {
  AttemptEnded ended{read_attempt(query)};
  auto& [state, exit_code, reason, end, consumed, fault, kept, is_void] = ended.outcome;
  query.read(state, exit_code, reason, end, consumed.cpu_seconds, consumed.max_rss,
             consumed.max_scratch, ended.ends_task);
  return ended;
}

}  // namespace braid
