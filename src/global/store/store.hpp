// state.db, the truth about jobs.
//
// Writes gather in one transaction until `commit`, which returns once they are on disk. Reads see
// uncommitted writes, so nothing that is read may leave the root before the next commit.
#pragma once

#include <functional>

#include "common/hpl/result.hpp"
#include "common/protocol/views.hpp"
#include "common/usage/row_sources.hpp"
#include "global/core/ratings.hpp"
#include "global/core/scheduler.hpp"
#include "global/store/sqlite.hpp"

namespace braid {

struct StoredJob {
  JobId id{};
  Time submit;
  std::string user;
  JobSpec spec;
  std::optional<State> state;  ///< Set once it has ended.
  Bytes size = 0;              ///< Of its spec.
};

/// What has become of a job's tasks, other than those that wait or run.
struct JobHistory {
  std::vector<AttemptEnded> attempts;  ///< By task, then by number.
  std::vector<TasksCancelled> cancellations;
};

struct PastAttempt {
  AttemptEnded ended;
  std::string user;
  std::string account;
};

struct ProbeRun {
  Time time;
  std::string cluster;
  std::string node;
  std::string kind;  ///< "quick" or "hpl".
  HplResult result;
};

class Store {
 public:
  /// Opens or makes the database, and begins a new epoch on this host. With `verify`, it first
  /// reads the whole file for damage.
  Store(const std::filesystem::path& file, const std::string& host, bool verify = false);

  [[nodiscard]] const std::string& site_id() const { return site_id_; }
  [[nodiscard]] int epoch() const { return epoch_; }

  /// When a root last called `mark_alive` before this epoch.
  [[nodiscard]] Time last_alive() const { return last_alive_; }
  void mark_alive(Time now);

  /// Records how long this root's leases last. Returns the longest that any keeper may hold, which
  /// is an earlier root's until all attempts are `in_touch`.
  Duration note_leases(Duration safe_after, bool in_touch);

  JobId add_job(const Submission& submission, Time now);
  void amend(JobId id, const JobSpec& spec);
  [[nodiscard]] std::int64_t amendments() const { return amendments_; }

  /// Puts these tasks back to wait if they have ended. The entry counts running tasks as waiting.
  JobEntry revive(const StoredJob& job, const TaskSet& tasks);
  void apply(const Record& record);
  void save(const Ratings& ratings);
  void save(const std::vector<Closure>& closures);
  void save_host(const std::string& entry, const RankReport& rank);
  std::map<std::string, RankReport> hosts();
  std::set<std::string> clusters_in_use();

  void save_answer(const std::string& token, std::string_view reply, Time now);
  std::optional<std::string> answer_to(const std::string& token);

  void save_survey(const std::string& place, const Visibility& visibility);
  std::optional<Visibility> last_survey(const std::string& place);

  void set_unreported(JobId id, bool unreported);
  std::map<std::string, std::set<JobId>> unreported();  ///< By user.

  /// Fails if that is a change, and there are jobs that have not ended.
  void set_shared(bool is_shared);

  /// Erases some thousands at most, from the file and from its log. It may commit.
  void forget_environments(Time ended_before);
  bool has_environment(JobId id);

  /// Copies the database, between the root's own transactions. It is for another thread.
  void copy_to(const std::filesystem::path& file) const { database_.copy_to(file); }

  /// Adds a row if these are not the last ones. Returns all the rows.
  std::vector<PriceRow> note_prices(const std::optional<Prices>& prices, Time now);

  void add_probe(const ProbeRun& run);

  [[nodiscard]] bool has_uncommitted() const { return database_.in_transaction(); }
  void commit();

  Submission submission(JobId id);
  std::optional<StoredJob> job(JobId id);
  std::string user_of(JobId id);
  JobHistory history(JobId id);
  void each_job(const std::function<void(const StoredJob&)>& visit);
  void each_open_job(const std::function<void(JobEntry)>& visit);
  void each_ended_since(Time since, const std::function<void(const PastAttempt&)>& visit);
  std::vector<Closure> closures();
  Ratings ratings();
  std::vector<ProbeRun> probes();

  /// The number of the last ended attempt's row. What usage.h5 takes from rows up to it never
  /// changes.
  std::int64_t last_attempt_row();

  /// For another thread's reads.
  [[nodiscard]] Statements statements() const { return database_.statements(); }

 private:
  Statements& writing();
  std::int64_t add_once(const std::string& table, std::string_view bytes);

  Database database_;
  Statements sql_ = database_.statements();
  std::string site_id_;
  int epoch_ = 0;
  std::int64_t amendments_ = 0;
  Time last_alive_;
  bool log_has_secrets_ = false;
};

}  // namespace braid
