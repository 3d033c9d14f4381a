#include "global/store/store.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/base/text.hpp"
#include "common/protocol/json.hpp"
#include "common/trust/digest.hpp"
#include "global/store/schema.hpp"

namespace braid {
namespace {

/// Described structs are stored by their fields' names, so that fields can be added.
template <class Struct>
std::string stored_form(const Struct& value) {
  std::string bytes;
  Json::to_cbor(json_of(value), bytes);
  return bytes;
}

template <class Struct>
Struct from_stored(std::string_view bytes) {
  Struct value;
  read_json(Json::from_cbor(bytes), value);
  return value;
}

/// The query whose rows read_job() reads.
std::string select_jobs(std::string_view where = "") {
  return "SELECT id, submit, user, state, coalesce(amended_spec, spec) FROM jobs " +
         std::string(where);
}

StoredJob read_job(Query& row) {
  StoredJob job;
  row.read(job.id, job.submit, job.user, job.state);
  const auto stored = row.get<std::string>();
  job.spec = from_stored<JobSpec>(stored);
  job.size = std::ssize(stored);
  return job;
}

/// Works out which of a job's tasks still wait.
JobEntry entry_for(StoredJob job, const JobHistory& history, std::vector<Attempt> running) {
  JobEntry entry{job.id, job.submit, std::move(job.user), std::move(job.spec)};
  entry.waiting = tasks_of(entry.spec);
  for (const auto& [attempt, outcome, ends_task] : history.attempts) {
    if (ends_task) {
      entry.waiting.erase(attempt.id.task);
      entry.attempts_made.erase(attempt.id.task);
      if (entry.verdict == State::Completed) entry.verdict = outcome.state;
    } else {
      entry.attempts_made[attempt.id.task] = attempt.id.number;
    }
  }
  for (const auto& cancellation : history.cancellations) {
    entry.waiting.extract(cancellation.tasks);
    if (entry.verdict == State::Completed) entry.verdict = State::Cancelled;
  }
  for (const Attempt& attempt : running) {
    entry.waiting.erase(attempt.id.task);
    entry.attempts_made.erase(attempt.id.task);
  }
  entry.running = std::move(running);
  return entry;
}

}  // namespace

Store::Store(const std::filesystem::path& file, const std::string& host, bool verify)
    : database_(file) {
  open_schema(database_);
  if (const auto verdict = verify ? sql_.one<std::string>("PRAGMA quick_check(1)") : "ok";
      verdict != "ok") {
    fail("{} is damaged ({}); restore it from a backup", file.string(),
         last_line_of(verdict.value_or("")));
  }
  sql_.run("UPDATE site SET epoch = epoch + 1, host = ?", host);
  Query site = sql_.query("SELECT id, epoch, alive FROM site");
  site.next();
  site.read(site_id_, epoch_, last_alive_);
}

Statements& Store::writing() {
  if (!has_uncommitted()) sql_.run("BEGIN");
  return sql_;
}

void Store::commit() {
  if (has_uncommitted()) sql_.run("COMMIT");
}

void Store::mark_alive(Time now) {
  writing().run("UPDATE site SET alive = ?", now);
  // No client tries for so long.
  writing().run("DELETE FROM answers WHERE time < ?", now - std::chrono::minutes{10});
}

Duration Store::note_leases(Duration safe_after, bool in_touch) {
  writing().run("UPDATE site SET safe_after = iif(?2, ?1, max(safe_after, ?1))", safe_after,
                in_touch);
  return *sql_.one<Duration>("SELECT safe_after FROM site");
}

void Store::save_host(const std::string& entry, const RankReport& rank) {
  writing().run("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?)", entry, rank.host,
                Blob{stored_form(rank.hardware)});
}

std::map<std::string, RankReport> Store::hosts() {
  std::map<std::string, RankReport> hosts;
  for (Query row = sql_.query("SELECT entry, host, hardware FROM hosts"); row.next();) {
    RankReport& rank = hosts[row.get<std::string>()];
    row.read(rank.host);
    rank.hardware = from_stored<Hardware>(row.get<std::string>());
  }
  return hosts;
}

std::set<std::string> Store::clusters_in_use() {
  std::set<std::string> clusters;
  for (Query row = sql_.query("SELECT DISTINCT cluster FROM running"); row.next();)
    clusters.insert(row.get<std::string>());
  return clusters;
}

void Store::save_answer(const std::string& token, std::string_view reply, Time now) {
  writing().run("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", token, now, Blob{reply});
}

std::optional<std::string> Store::answer_to(const std::string& token) {
  return sql_.one<std::string>("SELECT reply FROM answers WHERE token = ?", token);
}

void Store::save_survey(const std::string& place, const Visibility& visibility) {
  writing().run("INSERT OR REPLACE INTO surveys VALUES (?, ?)", Blob{place},
                Blob{stored_form(visibility)});
}

std::optional<Visibility> Store::last_survey(const std::string& place) {
  const auto stored =
      sql_.one<std::string>("SELECT visibility FROM surveys WHERE place = ?", Blob{place});
  return stored ? std::optional(from_stored<Visibility>(*stored)) : std::nullopt;
}

void Store::set_unreported(JobId id, bool unreported) {
  writing().run(unreported ? "INSERT OR IGNORE INTO unreported VALUES (?)"
                           : "DELETE FROM unreported WHERE job = ?",
                id);
}

std::map<std::string, std::set<JobId>> Store::unreported() {
  std::map<std::string, std::set<JobId>> jobs;
  for (Query row = sql_.query("SELECT user, job FROM unreported JOIN jobs ON id = job");
       row.next();) {
    auto& users = jobs[row.get<std::string>()];
    users.insert(row.get<JobId>());
  }
  return jobs;
}

void Store::set_shared(bool is_shared) {
  if (sql_.one<bool>("SELECT is_shared FROM site") == is_shared) return;
  if (sql_.one<JobId>("SELECT id FROM jobs WHERE state IS NULL")) {
    fail(
        "the site has jobs from when it was {}shared; let them end or cancel them before you {} "
        "[shared]",
        is_shared ? "not " : "", is_shared ? "add" : "remove");
  }
  writing().run("UPDATE site SET is_shared = ?", is_shared);
  // No earlier job could be requeued now.
  writing().run("DELETE FROM secrets");
  writing().run("DELETE FROM environments");
}

std::int64_t Store::add_once(const std::string& table, std::string_view bytes) {
  const std::string digest = digest_of({bytes});
  if (const auto id =
          sql_.one<std::int64_t>("SELECT id FROM " + table + " WHERE digest = ?", Blob{digest})) {
    return *id;
  }
  writing().run("INSERT INTO " + table + " (digest, bytes) VALUES (?, ?)", Blob{digest},
                Blob{bytes});
  return database_.last_row();
}

JobId Store::add_job(const Submission& submission, Time now) {
  const JobSpec& spec = submission.spec;
  const std::int64_t script = add_once("scripts", submission.script);
  const std::int64_t environment = add_once("environments", submission.environment);
  writing().run(
      "INSERT INTO jobs (submit, user, account, name, is_array, spec, script) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      now, submission.user, spec.account, spec.name, !spec.array.empty(), Blob{stored_form(spec)},
      script);
  const JobId id{database_.last_row()};
  writing().run("INSERT INTO secrets VALUES (?, ?, ?, NULL)", id, environment,
                Blob{submission.signature});
  return id;
}

bool Store::has_environment(JobId id) {
  return sql_.one<JobId>("SELECT job FROM secrets WHERE job = ?", id).has_value();
}

void Store::forget_environments(Time ended_before) {
  std::map<JobId, std::int64_t> due;
  for (Query row = sql_.query("SELECT job, environment FROM secrets WHERE ended < ? LIMIT 10000",
                              ended_before);
       row.next();) {
    auto& environment = due[row.get<JobId>()];
    row.read(environment);
  }
  for (const auto& [job, environment] : due) {
    writing().run("DELETE FROM secrets WHERE job = ?", job);
    writing().run(
        "DELETE FROM environments WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM secrets WHERE "
        "environment = ?1)",
        environment);
  }
  if (due.empty() && !log_has_secrets_) return;
  commit();
  // The log has old copies of the pages. It cannot be emptied while another thread reads.
  log_has_secrets_ = !database_.empty_log();
}

void Store::amend(JobId id, const JobSpec& spec) {
  ++amendments_;
  writing().run("UPDATE jobs SET amended_spec = ?, name = ?, account = ? WHERE id = ?",
                Blob{stored_form(spec)}, spec.name, spec.account, id);
}

JobEntry Store::revive(const StoredJob& job, const TaskSet& tasks) {
  JobHistory past = history(job.id);
  for (AttemptEnded& ended : past.attempts) {
    if (!tasks.contains(ended.attempt.id.task) || !std::exchange(ended.ends_task, false)) continue;
    writing().run("UPDATE attempts SET ends_task = 0 WHERE job = ? AND task = ?", job.id,
                  ended.attempt.id.task);
  }
  writing().run("DELETE FROM cancellations WHERE job = ?", job.id);
  for (TasksCancelled& cancelled : past.cancellations) cancelled.tasks.extract(tasks);
  std::erase_if(past.cancellations, [](const TasksCancelled& each) { return each.tasks.empty(); });
  for (const TasksCancelled& cancelled : past.cancellations) apply(cancelled);
  writing().run("UPDATE jobs SET state = NULL WHERE id = ?", job.id);
  writing().run("UPDATE secrets SET ended = NULL WHERE job = ?", job.id);
  return entry_for(job, past, {});
}

void Store::apply(const Record& record) {
  static const std::string put_running = fmt::format(
      "INSERT OR REPLACE INTO running ({}, stop_as, has_lease) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?, "
      "?,?)",
      attempt_columns);
  static const std::string add_ended = fmt::format(
      "INSERT INTO attempts ({}, {}) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?, ?,?,?,?,?,?,?,?)",
      attempt_columns, end_columns);
  Statements& sql = writing();
  const auto forget = [&](const AttemptId& id) {
    sql.run("DELETE FROM running WHERE job = ? AND task = ?", id.job, id.task);
  };
  std::visit(
      Overloaded{[&](const Attempt& attempt) {
                   Query insert = sql.query(put_running);
                   bind_attempt(insert, attempt);
                   insert.bind_all(attempt.stop_as, attempt.has_lease);
                   insert.next();
                 },
                 [&](const AttemptWithdrawn& withdrawn) { forget(withdrawn.id); },
                 [&](const AttemptEnded& ended) {
                   forget(ended.attempt.id);
                   Query insert = sql.query(add_ended);
                   bind_attempt(insert, ended.attempt);
                   bind_end(insert, ended);
                   insert.next();
                 },
                 [&](const TasksCancelled& cancelled) {
                   sql.run("INSERT INTO cancellations VALUES (?, ?, ?, ?)", cancelled.job,
                           cancelled.tasks.text(), cancelled.time, cancelled.reason);
                 },
                 [&](const JobEnded& ended) {
                   sql.run("UPDATE jobs SET state = ? WHERE id = ?", ended.state, ended.job);
                   sql.run("UPDATE secrets SET ended = (unixepoch() + 1) * 1000000 WHERE job = ?",
                           ended.job);
                 }},
      record);
}

void Store::save(const Ratings& ratings) {
  writing().run("DELETE FROM node_ratings");
  for (const auto& [kind, rating] : ratings.kinds) {
    writing().run("INSERT OR REPLACE INTO kind_ratings VALUES (?, ?, ?)", kind, rating.speed,
                  rating.dissent);
  }
  for (const auto& [node, rating] : ratings.nodes) {
    writing().run("INSERT INTO node_ratings VALUES (?, ?, ?, ?)", node, rating.kind,
                  rating.gflops_per_core, rating.kernel);
  }
}

Ratings Store::ratings() {
  Ratings ratings;
  for (Query row = sql_.query("SELECT kind, speed, dissent FROM kind_ratings"); row.next();) {
    KindRating& rating = ratings.kinds[row.get<std::string>()];
    row.read(rating.speed, rating.dissent);
  }
  for (Query row = sql_.query("SELECT node, kind, gflops_per_core, kernel FROM node_ratings");
       row.next();) {
    NodeRating& rating = ratings.nodes[row.get<std::string>()];
    row.read(rating.kind, rating.gflops_per_core, rating.kernel);
  }
  return ratings;
}

std::vector<PriceRow> Store::note_prices(const std::optional<Prices>& prices, Time now) {
  std::vector<PriceRow> rows;
  for (Query row = sql_.query("SELECT * FROM prices ORDER BY rowid"); row.next();) {
    auto& [since, core, memory, scratch, gpu] = rows.emplace_back();
    row.read(since, core, memory, scratch, gpu);
  }
  PriceRow latest = price_row(now, prices.value_or(Prices{}));
  if (!rows.empty()) latest.since = rows.back().since;
  if (rows.empty() ? !prices : latest == rows.back()) return rows;
  auto& [since, core, memory, scratch, gpu] = rows.emplace_back(latest);
  since = std::max(since, to_seconds(now));
  writing().run("INSERT INTO prices VALUES (?, ?, ?, ?, ?)", since, core, memory, scratch, gpu);
  return rows;
}

void Store::add_probe(const ProbeRun& run) {
  const HplResult& r = run.result;
  writing().run("INSERT INTO probes VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)", run.time, run.cluster,
                run.node, run.kind, r.kernel, r.n, r.nb, r.p, r.q, r.cores, r.gflops, r.residual,
                r.passed);
}

std::vector<ProbeRun> Store::probes() {
  std::vector<ProbeRun> runs;
  for (Query row = sql_.query("SELECT * FROM probes"); row.next();) {
    auto& [time, cluster, node, kind, r] = runs.emplace_back();
    std::optional<double> residual;  // SQLite keeps a NaN as null
    row.read(time, cluster, node, kind, r.kernel, r.n, r.nb, r.p, r.q, r.cores, r.gflops, residual,
             r.passed);
    r.residual = residual.value_or(NAN);
  }
  return runs;
}

Submission Store::submission(JobId id) {
  Query row = sql_.query(
      "SELECT coalesce(amended_spec, spec), user, s.bytes, e.bytes, signature FROM jobs "
      "JOIN scripts s ON s.id = script JOIN secrets ON job = jobs.id "
      "JOIN environments e ON e.id = environment WHERE jobs.id = ?",
      id);
  invariant(row.next(), "a job in the queue is in the store");
  Submission submission{from_stored<JobSpec>(row.get<std::string>())};
  row.read(submission.user, submission.script, submission.environment, submission.signature);
  return submission;
}

std::optional<StoredJob> Store::job(JobId id) {
  Query row = sql_.query(select_jobs("WHERE id = ?"), id);
  return row.next() ? std::optional(read_job(row)) : std::nullopt;
}

std::string Store::user_of(JobId id) {
  return sql_.one<std::string>("SELECT user FROM jobs WHERE id = ?", id).value_or("");
}

JobHistory Store::history(JobId id) {
  static const std::string ended =
      fmt::format("SELECT {}, {} FROM attempts WHERE job = ? ORDER BY task, number",
                  attempt_columns, end_columns);
  JobHistory history;
  for (Query row = sql_.query(ended, id); row.next();) history.attempts.push_back(read_ended(row));
  for (Query row = sql_.query("SELECT tasks, time, reason FROM cancellations WHERE job = ?", id);
       row.next();) {
    history.cancellations.push_back(
        {id, TaskSet::parse(row.get<std::string>()), row.get<Time>(), row.get<std::string>()});
  }
  return history;
}

void Store::each_job(const std::function<void(const StoredJob&)>& visit) {
  for (Query row = sql_.query(select_jobs()); row.next();) {
    visit(read_job(row));
  }
}

void Store::each_open_job(const std::function<void(JobEntry)>& visit) {
  std::map<JobId, std::vector<Attempt>> running;
  for (Query row =
           sql_.query(fmt::format("SELECT {}, stop_as, has_lease FROM running", attempt_columns));
       row.next();) {
    Attempt attempt = read_attempt(row);
    row.read(attempt.stop_as, attempt.has_lease);
    running[attempt.id.job].push_back(std::move(attempt));
  }
  for (Query row = sql_.query(select_jobs("WHERE state IS NULL")); row.next();) {
    StoredJob job = read_job(row);
    const JobId id = job.id;
    auto its = running.extract(id);
    visit(entry_for(std::move(job), history(id),
                    its ? std::move(its.mapped()) : std::vector<Attempt>{}));
  }
}

void Store::each_ended_since(Time since, const std::function<void(const PastAttempt&)>& visit) {
  static const std::string ended = fmt::format(
      "SELECT {}, {}, user, account FROM attempts JOIN jobs ON jobs.id = job WHERE end > ? "
      "ORDER BY row",
      attempt_columns, end_columns);
  for (Query row = sql_.query(ended, since); row.next();) {
    PastAttempt past{read_ended(row)};
    row.read(past.user, past.account);
    visit(past);
  }
}

void Store::save(const std::vector<Closure>& closures) {
  writing().run("DELETE FROM closures");
  for (const auto& [id, nodes, start, end, reason] : closures) {
    writing().run("INSERT INTO closures VALUES (?, ?, ?, ?, ?)", id, join(nodes, ","), start, end,
                  reason);
  }
}

std::vector<Closure> Store::closures() {
  std::vector<Closure> closures;
  for (Query row = sql_.query("SELECT id, nodes, start, end, reason FROM closures"); row.next();) {
    Closure& closure = closures.emplace_back(row.get<std::int64_t>());
    closure.nodes = split(row.get<std::string>(), ',');
    row.read(closure.start, closure.end, closure.reason);
  }
  return closures;
}

std::int64_t Store::last_attempt_row() {
  return sql_.one<std::int64_t>("SELECT max(row) FROM attempts").value_or(0);
}

}  // namespace braid
