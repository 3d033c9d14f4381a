// The root's core: whose job runs next, and on which cluster.
//
// It is pure. Each call takes an event and the time, and leaves records and orders in `Effects`.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "global/core/board.hpp"
#include "global/core/preemption.hpp"

namespace braid {

/// A job as it enters the core, whether new or from the store.
struct JobEntry {
  JobId id{};
  Time submit;
  std::string user;
  JobSpec spec;
  TaskSet waiting;
  std::map<int, int> attempts_made;
  State verdict = State::Completed;
  std::vector<Attempt> running;
};

/// All of a job's tasks.
TaskSet tasks_of(const JobSpec& spec);

class Scheduler {
 public:
  /// A task whose node fails this many times is given up.
  static constexpr int most_attempts = 5;

  /// `last_alive` is the last time at which an earlier root knew its attempts to be running.
  Scheduler(Layout layout, Policy policy, int epoch, Time last_alive = {});

  /// Counts an attempt that ended earlier in the ledger, and learns from its run time.
  void remember(const std::string& user, const std::string& account, const AttemptEnded& ended,
                Time now);

  /// Starts the ledger afresh under another policy. `recall` is to `remember` what has ended.
  void set_policy(Policy policy, const std::function<void()>& recall, Time now);

  /// Settles the job's account. Fails if the job could never run.
  void admit(JobSpec& spec, const std::string& user) const;
  void add(JobEntry entry, Time now);

  /// Shows `look` the board as it would be with this job added.
  void try_out(JobEntry entry, Time now, const std::function<void(const Job&)>& look);

  /// Cancels these tasks of a job, or all of them.
  void cancel(JobId id, const std::optional<TaskSet>& tasks, Time now,
              const std::string& reason = "");

  /// Stops these tasks of a job, or all of them, to be run again.
  void requeue(JobId id, const std::optional<TaskSet>& tasks);

  /// Takes in a job's tasks anew, after some that had ended were put back to wait.
  void revive(JobEntry entry, Time now);

  /// Gives a job another spec, with the same tasks. Fails, and changes nothing, if a running task
  /// cannot have its time limit.
  void amend(JobId id, const JobSpec& spec, Time now);

  /// Changes what holds a job back, if the job is in the queue.
  void gate(JobId id, Time now, const std::function<void(Gates&)>& change);

  /// Lets a task go that has had a dependency of its own.
  void clear_task(JobId id, int task, Time now);

  /// Stops every running attempt, to be run again later.
  void requeue_running();

  /// The attempts that may be running on a node which is out of touch.
  [[nodiscard]] const std::set<AttemptId>& stranded() const { return stranded_; }

  /// Ends a stranded attempt as lost. It is for the caller to know that it has stopped running.
  void give_up(const AttemptId& id, Time now);

  /// The keepers are about to be told that their jobs may run on without a root.
  void suspend_leases();

  /// No job starts on a paused cluster.
  void set_paused(std::size_t cluster, bool paused);

  void receive(std::size_t cluster, const Inventory& inventory, Time now);
  void receive(std::size_t cluster, const OfferChange& change, Time now);
  void receive(std::size_t cluster, const Placed& placed, Time now);
  void receive(std::size_t cluster, const Declined& declined, Time now);
  void receive(std::size_t cluster, const Ended& ended, Time now);

  /// Starts what can start. It does nothing unless something has changed since the last pass, or
  /// `next_pass` has come.
  void pass(Time now);
  [[nodiscard]] Time next_pass() const { return next_pass_; }

  Effects take_effects() { return std::exchange(board_->effects, {}); }

  /// Whether every leader has made its first offer.
  [[nodiscard]] bool all_offered() const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Board& board() const { return *board_; }
  [[nodiscard]] const JobQueue& queue() const { return board_->queue; }
  [[nodiscard]] const std::map<AttemptId, Attempt>& attempts() const { return board_->attempts; }
  [[nodiscard]] std::vector<const Attempt*> attempts_of(JobId id) const;

  /// Rises whenever something happens that could change what starts when.
  [[nodiscard]] std::int64_t version() const { return version_; }

 private:
  void set_board(Policy policy, std::vector<ClusterState> clusters, int epoch);
  void measure_site();
  void describe(Line& line) const;
  void expect(Line& line) const;
  void enqueue(Job job, const std::string& user, const std::string& account, Shape shape);
  void learn(ShareId share, const AttemptEnded& ended, Time now);

  [[nodiscard]] bool has_nodes_of(const Attempt& attempt) const;
  void finish(const AttemptId& id, Outcome outcome, bool may_rerun, Time now);
  void withdraw(std::size_t cluster, const AttemptId& id, Time now);
  void lose(const AttemptId& id, std::string reason, bool may_rerun, Time now);
  void cancel_waiting(JobId id, const TaskSet& tasks, Time now, const std::string& reason = "");
  void retire_if_done(JobId id);

  Layout layout_;
  std::vector<Offer> built_;  ///< Each cluster's nodes, whether they are up or not.
  Time last_alive_;
  std::set<AttemptId> stranded_;
  std::set<AttemptId> held_;  ///< Those of them that some other node still has.
  std::unique_ptr<Board> board_;
  RunTimes run_times_;
  Preemption preemption_;
  std::int64_t version_ = 1;
  std::int64_t passed_version_ = 0;  ///< Zero until this board has had a pass.
  Time next_pass_ = never;
};

}  // namespace braid
