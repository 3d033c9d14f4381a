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
  Time last_start;  ///< Of one of its tasks.

  /// An array that is making progress is not being kept waiting.
  [[nodiscard]] Time waiting_since() const {
    return is_array ? std::max(submit, last_start) : submit;
  }

  [[nodiscard]] std::int64_t ready_tasks() const {
    if (throttle == 0) return waiting.size();
    return std::clamp<std::int64_t>(throttle - running, 0, waiting.size());
  }

  /// When it will have waited so long that it goes before others.
  [[nodiscard]] Time overdue_at() const;

  [[nodiscard]] Demand demand(const Resources& most = unbounded) const {
    return {id, line->shape.request, line->profile.reference_speed, most};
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

  /// The job must have no task left.
  void remove(JobId id);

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

  /// Moves up the lines whose heads have become overdue.
  void age(Time now);
  [[nodiscard]] bool is_overdue(const Job& job) const { return job.overdue_at() <= aged_to_; }

  [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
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
  Time aged_to_;
  std::int64_t unlimited_tasks_ = 0;
  std::int64_t preemptible_jobs_ = 0;
};

}  // namespace braid
