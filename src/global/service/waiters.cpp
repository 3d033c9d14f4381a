#include "global/service/waiters.hpp"

namespace braid {
namespace {

/// One is enough to set the exit status, and a person reads no more than this.
/// Returns the one that made room, if any.
std::optional<JobId> remember(std::set<JobId>& failed, JobId id) {
  constexpr std::size_t most = 1000;
  failed.insert(id);
  return failed.size() > most ? std::optional(failed.extract(failed.begin()).value())
                              : std::nullopt;
}

}  // namespace

void Waiters::add(ClientId client, const WaitForJobs& request) {
  Wait wait{.for_all = request.all};
  if (request.all) wait.failed = unreported_;
  wait.selections = select_all(root_, request.jobs);
  waits_[client] = std::move(wait);
  has_new_ = true;
}

bool Waiters::is_over(Wait& wait) const {
  if (wait.for_all) return root_.scheduler.queue().jobs().empty();
  while (wait.ended < wait.selections.size() && has_ended(root_, wait.selections[wait.ended]))
    ++wait.ended;
  return wait.ended == wait.selections.size();
}

std::vector<JobView> Waiters::report(const Wait& wait) {
  std::vector<JobView> failures;
  const auto check = [&](const Selection& selection) {
    if (selection.job.state == State::Completed) return;
    JobView view = show_job(root_, selection).view;
    if (view.state != State::Completed) failures.push_back(std::move(view));
    if (!selection.tasks && unreported_.erase(selection.job.id) > 0)
      root_.store.set_unreported(selection.job.id, false);
  };
  for (const JobId id : wait.failed) check(select(root_, {id}));
  for (const auto& [job, tasks] : wait.selections) check({*root_.store.job(job.id), tasks});
  return failures;
}

void Waiters::wake() {
  for (const auto& [id, state] : std::exchange(root_.jobs_ended, {})) {
    if (state == State::Completed) continue;
    if (state != State::Cancelled) {  // whoever cancelled it knows
      root_.store.set_unreported(id, true);
      if (const auto oldest = remember(unreported_, id)) root_.store.set_unreported(*oldest, false);
    }
    for (auto& [client, wait] : waits_) {
      if (wait.for_all) remember(wait.failed, id);
    }
  }
  const bool tasks_ended = std::exchange(root_.tasks_ended, false);
  if (!std::exchange(has_new_, false) && !tasks_ended) return;
  for (auto wait = waits_.begin(); wait != waits_.end();) {
    const bool over = is_over(wait->second);
    if (over) clients_.reply(wait->first, report(wait->second));
    wait = over ? waits_.erase(wait) : std::next(wait);
  }
}

}  // namespace braid
