// The jobs that have not ended, in one line for each share and request shape.
//
// Jobs in a line are interchangeable to the scheduler, so a pass looks only at each line's head.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/job/task_set.hpp"
#include "global/core/profile.hpp"
#include "global/core/run_times.hpp"
#include "global/core/share_tree.hpp"

namespace braid {

/// A line's place among its share's. Overdue heads come first, oldest first; then the lowest key.
struct Place {
  bool on_time = false;
  double key = 0;
  JobId job{};

  auto operator<=>(const Place&) const = default;
};

struct Line {
  ShareId share{};
  Shape shape;
  Profile profile;
  Expectation expected;
  std::set<JobId> ready;  ///< Jobs with a task that may start, oldest first.
  std::int64_t ready_tasks = 0;
  std::int64_t jobs = 0;
  std::optional<Place> place;  ///< Set while a job is ready.
  Time head_overdue_at;

  /// The standard core-seconds that one of its jobs should take.
  [[nodiscard]] double work() const {
    return static_cast<double>(profile.need.cores) * expected.run;
  }

  /// Lower goes first: small jobs, short ones, and those whose cores others can fill in around.
  [[nodiscard]] double key() const;
};

/// What keeps a job's waiting tasks from being tried.
struct Gates {
  bool held = false;
  bool dependency = false;
  std::optional<Time> begin;       ///< Set only until then.
  std::optional<TaskSet> cleared;  ///< If tasks have dependencies of their own: those that may go.

  [[nodiscard]] bool is_shut() const { return held || dependency || begin; }
};

struct Job {
  JobId id{};
  std::string name;
  Time submit;
  bool is_array = false;
  bool requeue = true;
  bool preemptible = false;  ///< By its owner's word.
  int throttle = 0;
  TaskSet waiting;
  std::map<int, int> attempts_made;  ///< By the waiting tasks that have run before.
  State verdict = State::Completed;  ///< The state of the first task that did not complete.
  int running = 0;
  Line* line = nullptr;
  Gates gates;

  /// Its submission, or when its gates opened. An array is not being kept waiting while its tasks
  /// start, so for it this is the last such start.
  Time waiting_since = submit;

  /// The waiting tasks that have no dependency of their own left.
  [[nodiscard]] const TaskSet& cleared() const { return gates.cleared ? *gates.cleared : waiting; }

  [[nodiscard]] std::int64_t ready_tasks() const {
    if (gates.is_shut()) return 0;
    if (throttle == 0) return cleared().size();
    return std::clamp<std::int64_t>(throttle - running, 0, cleared().size());
  }

  /// When it will have waited so long that it goes before others.
  [[nodiscard]] Time overdue_at() const;

  [[nodiscard]] Demand demand(std::size_t cluster, const Resources& most = unbounded) const {
    Demand demand = line->shape.on(cluster, most);
    demand.job = id;
    demand.reference_speed = line->profile.reference_speed;
    return demand;
  }
};

class JobQueue {
 public:
  using Places = std::map<Place, Line*>;

  /// The queue tells `shares` which of them have work.
  explicit JobQueue(ShareTree& shares) : shares_(shares) {}

  /// A line that is new has no jobs, and needs its profile and expectation before it gets one.
  Line& line_for(ShareId share, Shape shape);
  void add(Job job, Line& line);

  Job remove(JobId id);

  /// The one way to change a job, which keeps its place in line true.
  template <class Change>
  void update(JobId id, Change change) {
    Job& job = jobs_.at(id);
    count(job, -1);
    change(job);
    count(job, 1);
    if (job.ready_tasks() == 0) job.line->ready.erase(id);
    const Line& line = *job.line;
    const bool same_head =
        !line.ready.empty() && line.place && line.place->job == *line.ready.begin();
    if (!same_head || job.is_array) place(*job.line);
  }

  /// The one way to change a line's profile or expectation.
  template <class Change>
  void revise(Line& line, Change change) {
    change(line);
    place(line);
  }
  template <class Change>
  void revise_all(Change change) {
    for (auto& [key, line] : lines_) revise(line, change);
  }

  /// Lets in the jobs whose time to begin has come, and moves up those that have become overdue.
  void age(Time now);
  [[nodiscard]] const auto& early() const { return early_; }
  [[nodiscard]] Time next_begin() const { return early_.empty() ? never : early_.begin()->first; }
  [[nodiscard]] bool is_overdue(const Job& job) const { return job.overdue_at() <= aged_to_; }

  [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
  [[nodiscard]] auto lines() const { return std::views::values(lines_); }
  [[nodiscard]] const Job* find(JobId id) const;
  [[nodiscard]] const Job& head_of(const Line& line) const { return jobs_.at(line.place->job); }

  /// The lines that have a job ready, of a share that has had a job.
  [[nodiscard]] const Places& places(ShareId share) const {
    return places_[static_cast<std::size_t>(share)];
  }

  /// Whether any job with no time limit waits.
  [[nodiscard]] bool has_unlimited() const { return unlimited_tasks_ > 0; }
  [[nodiscard]] bool has_preemptible() const { return preemptible_jobs_ > 0; }
  [[nodiscard]] bool is_preemptible(const Job& job) const {
    return job.preemptible || shares_[job.line->share].preemptible;
  }

 private:
  void count(const Job& job, int sign);
  void place(Line& line);

  ShareTree& shares_;
  std::map<JobId, Job> jobs_;
  std::map<std::pair<ShareId, Shape>, Line> lines_;
  std::deque<Places> places_;                        ///< By share.
  std::map<std::pair<Time, JobId>, Line*> on_time_;  ///< The lines whose heads are not yet overdue.
  std::set<std::pair<Time, JobId>> early_;
  Time aged_to_;
  std::int64_t unlimited_tasks_ = 0;
  std::int64_t preemptible_jobs_ = 0;
};

}  // namespace braid
