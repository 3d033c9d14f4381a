// What the parts of the root share: the core, the store, and the orders that wait for a commit.
#pragma once

#include <deque>

#include "common/protocol/supervision.hpp"
#include "common/site/run_directory.hpp"
#include "global/core/closures.hpp"
#include "global/core/dependencies.hpp"
#include "global/core/forecast.hpp"
#include "global/service/known_users.hpp"
#include "global/store/headroom.hpp"
#include "global/store/store.hpp"

namespace braid {

struct RootState {
  /// Loads the queue and the ledger from the store.
  RootState(RunDirectory run_directory, Store& opened, Site described, Layout layout,
            std::vector<RankReport> reports, Time now);

  /// Writes the core's records to the store and queues its orders. Call it after every change to
  /// the core, so that the two always agree.
  void settle();

  void order_all(const RootOrder& order);
  void send_closures();
  void watch_for_mail(JobId id, const MailRequest& mail);

  /// Holds the job back until its dependency is met, which it may already be. Settle afterwards.
  void await_dependency(JobId id, const std::string& dependency, Time now);

  /// Tells the core of the attempts that its ledger still counts.
  void recall_usage(Time now);

  /// It is made again only when something has changed, or some seconds have passed.
  const Forecast& forecast(Time now);

  RunDirectory directory;
  Store& store;
  Headroom headroom{directory.path()};
  Site site;
  std::optional<gid_t> operators = operators_of(site);
  std::vector<PriceRow> prices;
  std::vector<RankReport> ranks;
  Scheduler scheduler;
  Closures closures;
  std::vector<std::pair<std::size_t, RootOrder>> outbox;

  /// For the supervisor, once it is committed.
  std::optional<Reloaded> reloaded;
  bool is_supervised = false;

  // News for the clients that wait, which the service takes each turn.
  bool tasks_ended = false;
  std::vector<JobEnded> jobs_ended;

  std::deque<std::pair<JobId, State>> notices;  ///< For the mail command.

 private:
  void notify(JobId id, State state);
  void store_and_heed(const Record& record);

  Dependencies dependencies_{scheduler};
  std::map<JobId, MailRequest>
      mail_;  ///< What is still to be sent, of the jobs that asked for any.
  Forecast forecast_;
  std::int64_t forecast_version_ = 0;
  Time forecast_time_;
};

}  // namespace braid
