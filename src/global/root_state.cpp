#include "global/root_state.hpp"

#include <fmt/format.h>

#include "common/os/process.hpp"

namespace braid {

RootState::RootState(RunDirectory run_directory, Store& opened, Site described, Layout layout,
                     std::vector<RankReport> reports, Time now)
    : directory(std::move(run_directory)),
      store(opened),
      site(std::move(described)),
      prices(store.note_prices(site.prices, now)),
      ranks(std::move(reports)),
      scheduler(std::move(layout), site.policy, store.epoch(), store.last_alive()),
      closures{store.closures(), site.end} {
  closures.forget_past(now);
  send_closures();
  recall_usage(now);
  std::vector<std::pair<JobId, std::string>> dependants;
  store.each_open_job([&](JobEntry entry) {
    if (!entry.spec.dependency.empty()) dependants.emplace_back(entry.id, entry.spec.dependency);
    if (bool& on_begin = entry.spec.mail.on_begin; on_begin)
      on_begin = entry.running.empty() && entry.waiting.size() >= tasks_of(entry.spec).size();
    watch_for_mail(entry.id, entry.spec.mail);
    scheduler.add(std::move(entry), now);
  });
  settle();
  for (const auto& [id, dependency] : dependants) {
    await_dependency(id, dependency, now);
    settle();
  }
}

void RootState::await_dependency(JobId id, const std::string& dependency, Time now) {
  if (scheduler.queue().find(id) == nullptr) return;
  const Dependency parsed = parse_dependency(dependency);
  dependencies_.add(id, parsed, now);
  for (const auto& [kind, parent, task] : parsed.conditions) {
    if (kind == Condition::Kind::Singleton) continue;
    if (task || kind == Condition::Kind::AfterCorr) {
      const JobHistory history = store.history(parent);
      for (const AttemptEnded& ended : history.attempts) dependencies_.observe(ended, now);
      for (const TasksCancelled& cancelled : history.cancellations)
        dependencies_.observe(cancelled, now);
    }
    if (scheduler.queue().find(parent) == nullptr) {
      if (const auto state = store.job(parent)->state)
        dependencies_.observe(JobEnded{parent, *state}, now);
    } else if (kind == Condition::Kind::After) {
      for (const Attempt* attempt : scheduler.attempts_of(parent))
        dependencies_.observe(Attempt(*attempt), now);
    }
  }
}

void RootState::watch_for_mail(JobId id, const MailRequest& mail) {
  if (mail.on_begin || mail.on_end || mail.on_fail) {
    mail_[id] = mail;
  } else {
    mail_.erase(id);
  }
}

void RootState::notify(JobId id, State state) {
  const auto found = mail_.find(id);
  if (found == mail_.end()) return;
  MailRequest& mail = found->second;
  const bool wanted = has_ended(state) ? mail.on_end || (mail.on_fail && state != State::Completed)
                                       : std::exchange(mail.on_begin, false);
  if (wanted && !site.mail_command.empty()) notices.emplace_back(id, state);
  if (has_ended(state)) mail_.erase(found);
}

void RootState::store_and_heed(const Record& record) {
  store.apply(record);
  dependencies_.observe(record, wall_time());
  const auto* ended = std::get_if<AttemptEnded>(&record);
  tasks_ended |= ended != nullptr || std::holds_alternative<TasksCancelled>(record);
  if (const auto* attempt = std::get_if<Attempt>(&record)) notify(attempt->id.job, State::Running);
  if (const auto* job = std::get_if<JobEnded>(&record)) {
    jobs_ended.push_back(*job);
    notify(job->job, job->state);
  }
  if (ended == nullptr || !ended->outcome.fault) return;

  const auto& [node, reason] = *ended->outcome.fault;
  log_line(fmt::format("draining node {}: {}", node, reason));
  closures.add({.nodes = {node}, .start = ended->outcome.end, .reason = reason});
  store.save(closures.all);
  send_closures();
}

void RootState::settle() {
  // One job's end may cancel those that depend on it, and so on down a chain.
  for (bool more = true; more;) {
    Effects effects = scheduler.take_effects();
    std::ranges::move(effects.orders, std::back_inserter(outbox));
    for (const Record& record : effects.records) store_and_heed(record);
    more = !effects.records.empty();
  }
}

void RootState::order_all(const RootOrder& order) {
  for (std::size_t cluster = 0; cluster < scheduler.layout().size(); ++cluster) {
    outbox.emplace_back(cluster, order);
  }
}

void RootState::send_closures() {
  for (std::size_t cluster = 0; cluster < scheduler.layout().size(); ++cluster) {
    outbox.emplace_back(cluster, closures.order_for(scheduler.layout()[cluster]));
  }
}

void RootState::recall_usage(Time now) {
  store.each_ended_since(now - (2 * site.policy.window), [&](const PastAttempt& past) {
    scheduler.remember(past.user, past.account, past.ended, now);
  });
}

const Forecast& RootState::forecast(Time now) {
  constexpr std::chrono::seconds freshness{5};
  if (forecast_version_ != scheduler.version() ||
      std::chrono::abs(now - forecast_time_) > freshness) {
    forecast_ = braid::forecast(sketch_of(scheduler.board()), now);
    forecast_version_ = scheduler.version();
    forecast_time_ = now;
  }
  return forecast_;
}

}  // namespace braid
