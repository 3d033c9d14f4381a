#include "global/root_state.hpp"

#include <fmt/format.h>

#include "common/os/process.hpp"

namespace braid {

RootState::RootState(RunDirectory run_directory, Store& opened, Site described, Layout layout,
                     std::vector<RankReport> reports, Time now)
    : directory(std::move(run_directory)),
      store(opened),
      site(std::move(described)),
      ranks(std::move(reports)),
      scheduler(std::move(layout), site.policy, store.epoch(), store.last_alive()),
      closures{store.closures()} {
  closures.forget_past(now);
  send_closures();
  recall_usage(now);
  store.each_open_job([&](JobEntry entry) { scheduler.add(std::move(entry), now); });
  settle();
}

void RootState::settle() {
  Effects effects = scheduler.take_effects();
  for (const Record& record : effects.records) {
    store.apply(record);
    if (const auto* ended = std::get_if<AttemptEnded>(&record);
        ended != nullptr && !ended->outcome.broken_node.empty()) {
      log_line(
          fmt::format("draining node {}: {}", ended->outcome.broken_node, ended->outcome.reason));
      closures.add({.nodes = {ended->outcome.broken_node},
                    .start = ended->outcome.end,
                    .reason = ended->outcome.reason});
      store.save(closures.all);
      send_closures();
    }
    tasks_ended |= std::holds_alternative<AttemptEnded>(record) ||
                   std::holds_alternative<TasksCancelled>(record);
    if (const auto* ended = std::get_if<JobEnded>(&record)) jobs_ended.push_back(*ended);
  }
  std::ranges::move(effects.orders, std::back_inserter(outbox));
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
