#include "global/service/waiters.hpp"

#include <ranges>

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

void Waiters::add(ClientId client, const Caller& caller, const WaitForJobs& request) {
  Wait wait{caller, request.all};
  if (request.all) wait.failed = unreported_[caller.name];
  for (auto& [job, tasks] : select_all(root_, request.jobs))
    wait.selections.emplace_back(job.id, std::move(tasks));
  waits_[client] = std::move(wait);
  has_new_ = true;
}

bool Waiters::is_over(Wait& wait) const {
  if (wait.for_all) {
    const Board& board = root_.scheduler.board();
    if (board.queue.find(wait.witness) != nullptr) return false;
    for (const auto& [id, job] : std::views::reverse(board.queue.jobs())) {
      wait.witness = id;
      if (board.shares[job.line->share].user == wait.caller.name) return false;
    }
    return true;
  }
  for (; wait.ended < wait.selections.size(); ++wait.ended) {
    const auto& [id, tasks] = wait.selections[wait.ended];
    if (!has_ended(root_, id, tasks)) return false;
  }
  return true;
}

std::vector<JobView> Waiters::report(const Wait& wait) {
  std::vector<JobView> failures;
  const auto check = [&](const Selection& selection) {
    if (selection.job.state == State::Completed) return;
    JobView view = show_job(root_, selection).view;
    withhold(view, wait.caller);
    if (view.state != State::Completed) failures.push_back(std::move(view));
    if (!selection.tasks && unreported_[wait.caller.name].erase(selection.job.id) > 0)
      root_.store.set_unreported(selection.job.id, false);
  };
  for (const JobId id : wait.failed) check(select(root_, {id}));
  for (const auto& [id, tasks] : wait.selections) check({*root_.store.job(id), tasks});
  return failures;
}

void Waiters::wake() {
  for (const auto& [id, state] : std::exchange(root_.jobs_ended, {})) {
    if (state == State::Completed) continue;
    const std::string user = root_.store.user_of(id);
    if (state != State::Cancelled) {  // whoever cancelled it knows
      root_.store.set_unreported(id, true);
      if (const auto oldest = remember(unreported_[user], id))
        root_.store.set_unreported(*oldest, false);
    }
    for (auto& [client, wait] : waits_) {
      if (wait.for_all && wait.caller.name == user) remember(wait.failed, id);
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
