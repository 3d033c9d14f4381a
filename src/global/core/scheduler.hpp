// The root's core: whose job runs next, and on which cluster.
//
// It is pure. Each call takes an event and the time, and leaves records and orders in `Effects`.
#pragma once

#include "common/site/layout.hpp"
#include "global/core/job_queue.hpp"
#include "global/core/records.hpp"
#include "global/core/routing.hpp"

namespace braid {

struct Effects {
  std::vector<Record> records;
  std::vector<std::pair<std::size_t, RootOrder>> orders;  ///< Each with its cluster.
};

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
  Scheduler(Layout layout, SharePolicy policy, int epoch, Time last_alive = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() = default;

  /// Settles the job's account. Fails if the job could never run.
  void admit(JobSpec& spec, const std::string& user) const;
  void add(JobEntry entry, Time now);

  /// Cancels these tasks of a job, or all of them.
  void cancel(JobId id, const std::optional<TaskSet>& tasks, Time now);

  /// Stops every running attempt, to be run again later.
  void requeue_running();

  /// No job starts on a paused cluster.
  void set_paused(std::size_t cluster, bool paused);

  void receive(std::size_t cluster, const Inventory& inventory, Time now);
  void receive(std::size_t cluster, const OfferChange& change, Time now);
  void receive(std::size_t cluster, const Placed& placed, Time now);
  void receive(std::size_t cluster, const Declined& declined, Time now);
  void receive(std::size_t cluster, const Ended& ended, Time now);

  /// Starts what can start. It does nothing unless something has changed since the last pass.
  void pass(Time now);

  Effects take_effects() { return std::exchange(effects_, {}); }

  /// Whether every leader has made its first offer.
  [[nodiscard]] bool all_offered() const;

  /// Slurm's word for why a job's waiting tasks wait.
  [[nodiscard]] static std::string_view reason_for(const Job& job);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const JobQueue& queue() const { return queue_; }
  [[nodiscard]] const std::map<AttemptId, Attempt>& attempts() const { return attempts_; }
  [[nodiscard]] std::vector<const Attempt*> attempts_of(JobId id) const;
  ShareTree& shares() { return shares_; }
  [[nodiscard]] const ShareTree& shares() const { return shares_; }

 private:
  struct Cluster {
    Outlook outlook;
    bool paused = false;
    double work_ahead = 0;
  };

  // Lifecycle, in scheduler.cpp.
  [[nodiscard]] std::optional<std::size_t> cluster_of(const Attempt& attempt) const;
  [[nodiscard]] ShareId share_of(JobId id) const { return queue_.jobs().at(id).line->share; }
  void stop(Attempt& attempt, State as);
  void finish(const AttemptId& id, Outcome outcome, bool may_rerun, Time now);
  void lose(const AttemptId& id, std::string reason, bool may_rerun, Time now);
  void cancel_waiting(JobId id, const TaskSet& tasks, Time now);
  void retire_if_done(JobId id);

  // The pass, in pass.cpp.
  [[nodiscard]] bool has_room() const;
  bool try_start(const Job& job, Time now);
  void start(const Job& job, const Demand& demand, const Route& route, Time now);
  void reserve(std::size_t cluster, const std::optional<Demand>& demand, Time now);
  void revoke_reservation(JobId id, Time now);

  Layout layout_;
  int epoch_;
  Time last_alive_;
  ShareTree shares_;
  JobQueue queue_{shares_};
  std::vector<Cluster> clusters_;
  std::map<AttemptId, Attempt> attempts_;
  Effects effects_;
  bool changed_ = false;
};

}  // namespace braid
