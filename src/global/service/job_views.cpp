#include "global/service/job_views.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/limits.hpp"
#include "common/job/output_path.hpp"
#include "common/os/process.hpp"
#include "global/core/explanation.hpp"

namespace braid {
namespace {

/// A view, with what a summary needs to know of it.
struct Piece {
  JobView view;
  std::int64_t tasks = 1;
};

/// Makes the views of one job's tasks.
class Pieces {
 public:
  Pieces(JobView blank, const Request& request, bool is_array, const TaskSet* only)
      : blank_(std::move(blank)), is_array_(is_array), only_(only) {
    blank_.tasks = request.tasks;
    blank_.cores = request.cores();
    if (request.memory != 0) blank_.memory = request.memory;
    if (request.memory_per_core) blank_.memory = *request.memory_per_core * request.cores();
    blank_.scratch = request.scratch;
    blank_.gpus = request.gpus;
    blank_.time_limit = request.time_limit;
  }

  void add_history(const JobHistory& history) {
    for (const auto& [attempt, outcome, ends_task] : history.attempts) {
      if (!ends_task) interrupted_[attempt.id.task] = attempt.id.number;
      JobView* view = ends_task ? add_attempt(attempt, outcome.state) : nullptr;
      if (view == nullptr) continue;
      if (!outcome.reason.empty()) view->reason = outcome.reason;
      view->exit_code = outcome.exit_code;
      view->end = outcome.end;
      view->cpu_seconds = outcome.consumed.cpu_seconds;
      view->max_rss = outcome.consumed.max_rss;
    }
    for (const auto& cancelled : history.cancellations) {
      if (JobView* view = add_tasks(cancelled.tasks, State::Cancelled, interrupted_)) {
        view->end = cancelled.time;
        if (!cancelled.reason.empty()) view->reason = cancelled.reason;
      }
    }
  }

  void add_live(RootState& root, const Job& job, Time now) {
    const Scheduler& scheduler = root.scheduler;
    for (const Attempt* attempt : scheduler.attempts_of(job.id)) {
      JobView* view = add_attempt(*attempt, State::Running);
      if (view == nullptr || !scheduler.stranded().contains(attempt->id)) continue;
      view->reason = attempt->has_lease
                         ? "its host is down, so it is given up when its lease is over"
                         : "its host is down, and it waits for that or for braid abandon";
    }
    if (JobView* view = add_tasks(job.waiting, State::Pending, job.attempts_made)) {
      view->reason = reason_for(scheduler.board(), job, now).word;
      const Forecast& starts = root.forecast(now);
      if (starts.contains(job.id) && (only_ == nullptr || only_->contains(job.waiting.first()))) {
        view->expected_start = starts.at(job.id).start;
      }
    }
  }

  [[nodiscard]] const JobView& blank() const { return blank_; }
  std::vector<Piece> take() { return std::move(pieces_); }

 private:
  JobView* add_attempt(const Attempt& attempt, State state) {
    if (only_ != nullptr && !only_->contains(attempt.id.task)) return nullptr;
    const Placement& at = attempt.placement;
    JobView& view = pieces_.emplace_back(blank_).view;
    if (is_array_) view.array_task_id = attempt.id.task;
    view.state = state;
    view.cluster = attempt.cluster;
    if (!at.nodes.empty()) view.nodes = split(at.nodes, ',');
    view.start = at.start;
    view.attempts = attempt.id.number;
    view.cores = at.resources.cores;
    view.memory = at.resources.memory;
    view.scratch = at.resources.scratch;
    view.gpus = at.resources.gpus;
    view.time_limit = at.time_limit;
    return &view;
  }

  JobView* add_tasks(TaskSet tasks, State state, const std::map<int, int>& attempts_made) {
    if (only_ != nullptr) tasks = tasks.extract(*only_);
    if (tasks.empty()) return nullptr;
    JobView& view = pieces_.emplace_back(blank_, tasks.size()).view;
    view.state = state;
    if (tasks.size() > 1) {
      view.array_tasks = tasks.text();
      return &view;
    }
    if (is_array_) view.array_task_id = tasks.first();
    if (attempts_made.contains(tasks.first())) view.attempts = attempts_made.at(tasks.first());
    return &view;
  }

  JobView blank_;
  bool is_array_;
  const TaskSet* only_;
  std::map<int, int> interrupted_;
  std::vector<Piece> pieces_;
};

JobView blank_view(const StoredJob& job) {
  return {.id = job.id,
          .name = job.spec.name,
          .user = job.user,
          .account = job.spec.account,
          .submit = job.submit};
}

std::vector<Piece> pieces_of(RootState& root, const StoredJob& job,
                             const std::optional<TaskSet>& only) {
  Pieces pieces(blank_view(job), job.spec.request, !job.spec.array.empty(),
                only ? &*only : nullptr);
  pieces.add_history(root.store.history(job.id));
  if (const Job* live = root.scheduler.queue().find(job.id))
    pieces.add_live(root, *live, wall_time());
  return pieces.take();
}

/// Of a job in the queue, without a look in the store.
std::vector<Piece> live_pieces(RootState& root, const Job& job, Time now) {
  const Share& share = root.scheduler.board().shares[job.line->share];
  Pieces pieces({.id = job.id,
                 .name = job.name,
                 .user = *share.user,
                 .account = share.account,
                 .submit = job.submit},
                job.line->shape.request, job.is_array, nullptr);
  pieces.add_live(root, job, now);
  return pieces.take();
}

/// Sums several tasks up. It runs until all have ended, and then takes after the first that did
/// not complete.
ShownJob summary_of(const std::vector<Piece>& pieces, const Selection& selection) {
  const auto precedence = [](const Piece& piece) {
    const State state = piece.view.state;
    return std::tuple(state != State::Running, state != State::Pending, state == State::Completed);
  };
  const JobView& lead = std::ranges::min_element(pieces, {}, precedence)->view;
  JobView view =
      Pieces(blank_view(selection.job), selection.job.spec.request, true, nullptr).blank();
  view.array_tasks = selection.tasks ? selection.tasks->text() : selection.job.spec.array;
  view.state = lead.state;
  view.reason = lead.reason;
  view.exit_code = lead.exit_code;
  view.expected_start = lead.expected_start;

  std::map<State, std::int64_t> counts;
  std::set<std::string> clusters;
  std::set<std::string> nodes;
  for (const auto& [piece, tasks] : pieces) {
    counts[piece.state] += tasks;
    view.attempts += piece.attempts;
    if (piece.start) view.start = std::min(*piece.start, view.start.value_or(never));
    if (has_ended(view.state)) view.end = std::max(view.end, piece.end);
    if (piece.cpu_seconds) view.cpu_seconds = view.cpu_seconds.value_or(0) + *piece.cpu_seconds;
    view.max_rss = std::max(view.max_rss, piece.max_rss);
    if (piece.cluster) clusters.insert(*piece.cluster);
    if (piece.nodes) nodes.insert(piece.nodes->begin(), piece.nodes->end());
  }
  if (!clusters.empty())
    view.cluster = fmt::format("{}", fmt::join(clusters.begin(), clusters.end(), ","));
  if (!nodes.empty()) view.nodes.emplace(nodes.begin(), nodes.end());
  ShownJob shown{view};
  for (const auto& [state, tasks] : counts) shown.detail.task_states.push_back({state, tasks});
  return shown;
}

}  // namespace

Selection select(RootState& root, const JobRef& ref) {
  auto job = root.store.job(ref.job);
  if (!job) fail("there is no job {}; braid queue --all lists them", number(ref.job));
  if (ref.tasks.empty()) return {std::move(*job)};
  if (job->spec.array.empty()) fail("job {0} is not an array; write {0} alone", number(ref.job));
  TaskSet tasks = tasks_of(job->spec).extract(TaskSet::parse(ref.tasks));
  if (tasks.empty()) {
    fail("there is no task {}; the array has tasks {}", text_of(ref), job->spec.array);
  }
  return {std::move(*job), std::move(tasks)};
}

std::vector<Selection> select_all(RootState& root, const std::vector<JobRef>& refs) {
  std::vector<Selection> selections;
  if (refs.size() > most_named_jobs)
    fail("a command names at most {} jobs; name fewer", most_named_jobs);
  selections.reserve(refs.size());
  Bytes cost = 0;
  for (const JobRef& ref : refs) {
    const Selection& selection = selections.emplace_back(select(root, ref));
    cost += selection.job.size + (ref.tasks.empty() ? 0 : 8 * TaskSet::parse(ref.tasks).size());
    if (cost > 128 * mebibyte) fail("these are too many large jobs for one command; name fewer");
  }
  return selections;
}

bool has_ended(const RootState& root, JobId id, const std::optional<TaskSet>& tasks) {
  const Job* job = root.scheduler.queue().find(id);
  if (job == nullptr) return true;
  if (!tasks || job->waiting.intersects(*tasks)) return false;
  return std::ranges::none_of(root.scheduler.attempts_of(id), [&](const Attempt* attempt) {
    return tasks->contains(attempt->id.task);
  });
}

void withhold(JobView& view, const Caller& caller) {
  if (has_ended(view.state) && !caller.manages_jobs_of(view.user)) view.reason.reset();
}

std::vector<JobView> list_jobs(RootState& root, bool ended_too) {
  std::vector<JobView> views;
  const auto add = [&](std::vector<Piece> pieces) {
    for (Piece& piece : pieces) views.push_back(std::move(piece.view));
  };
  if (ended_too) {
    root.store.each_job([&](const StoredJob& job) { add(pieces_of(root, job, std::nullopt)); });
    return views;
  }
  const Time now = wall_time();
  views.reserve(root.scheduler.queue().jobs().size());
  for (const auto& [id, job] : root.scheduler.queue().jobs()) add(live_pieces(root, job, now));
  return views;
}

std::vector<JobView> first_jobs(RootState& root, std::int64_t most) {
  const Time now = wall_time();
  std::vector<JobView> views;
  const auto add = [&](const Job& job) {
    for (Piece& piece : live_pieces(root, job, now)) {
      if (std::ssize(views) < most) views.push_back(std::move(piece.view));
    }
  };
  for (const auto& [id, attempt] : root.scheduler.attempts()) {
    if (std::ssize(views) >= most) return views;
    if (views.empty() || views.back().id != id.job) add(root.scheduler.board().job_of(id));
  }
  for (const auto& [id, job] : root.scheduler.queue().jobs()) {
    if (std::ssize(views) >= most) break;
    if (job.running == 0) add(job);
  }
  return views;
}

ShownJob show_job(RootState& root, const Selection& selection) {
  const JobSpec& spec = selection.job.spec;
  const auto pieces = pieces_of(root, selection.job, selection.tasks);
  const bool single = pieces.size() == 1 && pieces.front().tasks == 1;
  ShownJob shown = single ? ShownJob{pieces.front().view} : summary_of(pieces, selection);
  shown.detail.directory = spec.directory;
  shown.detail.command = spec.command;
  shown.detail.notes = spec.notes;
  if (!spec.dependency.empty()) shown.detail.dependency = spec.dependency;
  shown.detail.begin = spec.begin;
  shown.detail.staging = spec.staging;
  if (single && spec.caller.empty()) {
    const JobView& view = shown.view;
    const auto paths = output_paths(spec, view.user, {view.id, view.array_task_id.value_or(0)},
                                    view.nodes ? view.nodes->front() : "%N");
    shown.detail.output = paths.output;
    shown.detail.error = paths.error;
  }
  return shown;
}

WhyView explain_job(RootState& root, const Selection& selection, const Caller& caller) {
  const Time now = wall_time();
  const Job* job = root.scheduler.queue().find(selection.job.id);
  if (job != nullptr && !job->waiting.empty() &&
      (!selection.tasks || job->waiting.intersects(*selection.tasks))) {
    WhyView view = explain(root.scheduler.board(), *job, now);
    if (view.reason == "Dependency") view.explanation += " (" + selection.job.spec.dependency + ")";
    return view;
  }
  JobView view = show_job(root, selection).view;
  withhold(view, caller);
  const std::string where = view.cluster ? " on " + *view.cluster : "";
  return {.id = view.id,
          .state = view.state,
          .explanation = view.reason.value_or(has_ended(view.state) ? "it has ended" + where
                                                                    : "it has started" + where),
          .as_of = now};
}

std::vector<OutputFile> list_outputs(RootState& root, const Selection& selection, bool errors) {
  const JobSpec& spec = selection.job.spec;
  if (!spec.caller.empty())
    fail("job {} was started by braid run, which printed its output", number(selection.job.id));
  // A staged job's output goes home, and any other's is where its first node put it.
  const auto host_of = [&](const Attempt& attempt) {
    const auto cluster = root.scheduler.board().cluster_named(attempt.cluster);
    if (spec.staging || !cluster) return spec.origin;
    const auto& nodes = root.scheduler.layout()[*cluster].nodes;
    const auto first =
        std::ranges::find(nodes, split(attempt.placement.nodes, ',').front(), &NodeLayout::name);
    return first == nodes.end() ? spec.origin : first->host;
  };
  std::vector<OutputFile> files;
  std::set<std::string> seen;
  const auto add = [&](const Attempt& attempt) {
    if (!selection.has(attempt.id.task) || attempt.placement.nodes.empty()) return;
    const auto paths =
        output_paths(selection.job.spec, selection.job.user, attempt.id, attempt.placement.nodes);
    const std::string& file = errors ? paths.error : paths.output;
    if (seen.insert(file).second) files.push_back({file, host_of(attempt)});
  };
  for (const AttemptEnded& ended : root.store.history(selection.job.id).attempts)
    add(ended.attempt);
  for (const Attempt* attempt : root.scheduler.attempts_of(selection.job.id)) add(*attempt);
  return files;
}

}  // namespace braid
