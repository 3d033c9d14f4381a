#include "support/faulty_world.hpp"

#include <deque>
#include <random>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "global/core/share_report.hpp"
#include "global/store/store.hpp"
#include "local/core/crews.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

constexpr FailurePolicy failure_policy{.timeout = 5s, .lease = 15s};

/// A node's keeper with its shepherds, and the two ends of its link to the leader.
struct ModelKeeper {
  struct Part {
    Launch launch;
    int seconds_left = 0;
    bool is_rerunnable = true;
    std::optional<Stop> stop;
  };

  std::map<AttemptId, Part> running;
  std::map<AttemptId, Ended> results;
  Time lease = never;
  int first_epoch = INT_MAX;
  bool is_cut = false;
  bool is_reconciled = false;
  std::deque<NodeOrder> down;
  std::deque<NodeReport> up;

  [[nodiscard]] bool is_frozen(const Part& part, Time now) const {
    return part.is_rerunnable && !part.stop && now >= lease;
  }
};

struct ModelLeader {
  explicit ModelLeader(const ClusterLayout& layout) : core(layout) {}

  Cluster core;
  Crews crews{core};
  std::deque<RootOrder> down;
  std::deque<LeaderReport> up;
  bool reconciled = false;
};

class FaultyWorld {
 public:
  explicit FaultyWorld(unsigned seed) : random_(seed) {
    for (const ClusterLayout& cluster : layout_) keepers_.emplace_back(cluster.nodes.size());
  }

  FaultTally run() {
    for (int second = 0; second < 250; ++second) {
      if (root_ && one_in(4)) submit();
      strike();
      tick();
    }
    for (auto& cluster : keepers_) {
      for (ModelKeeper& keeper : cluster) keeper.is_cut = false;
    }
    crash(0s);
    for (int second = 0; second < 20 || !is_drained(); ++second) {
      if (second > 20'000) fail("the queue does not drain");
      tick();
    }
    check_books();
    return tally_;
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int times) { return below(times) == 0; }

  template <class Message>
  void post(std::deque<Message>& link, const std::type_identity_t<Message>& message,
            bool may_double) {
    link.push_back(message);
    if (may_double && one_in(10)) link.push_back(message);
  }

  void submit() {
    const int tasks = 1 + below(4);
    Submission job{{.account = "u",
                    .request = {.tasks = tasks, .most_nodes = tasks},
                    .array = one_in(4) ? "1-3" : "",
                    .requeue = !one_in(5)},
                   "u"};
    const JobId id = store_.add_job(job, now_);
    jobs_[id] = job.spec;
    tally_.tasks += static_cast<int>(tasks_of(job.spec).size());
    root_->add({id, now_, "u", job.spec, tasks_of(job.spec)}, now_);
  }

  void strike() {
    auto& cluster = keepers_.at(below(keepers_.size()));
    ModelKeeper& keeper = cluster.at(below(cluster.size()));
    if (one_in(25)) keeper.is_cut = !keeper.is_cut;
    if (one_in(80)) {  // its host reboots
      keeper = {.is_cut = one_in(2)};
      crash(1s);
    }
    if (!root_) return;
    if (one_in(30) && !jobs_.empty()) {
      const JobId id{1 + below(jobs_.size())};
      one_in(2) ? root_->cancel(id, std::nullopt, now_) : root_->requeue(id, std::nullopt);
    }
    if (one_in(150)) {  // down --keep-jobs
      root_->suspend_leases();
      speak();
      commit();
      for (auto& each : keepers_) {
        for (ModelKeeper& told : each)
          told.lease = told.is_reconciled && !told.is_cut ? never : told.lease;
      }
      crash(1s * below(60));
    } else if (one_in(40)) {
      crash(1s * below(one_in(3) ? 40 : 2));
    }
  }

  /// What was not committed, and all that was on its way, is gone.
  void crash(Duration downtime) {
    root_.reset();
    unsynced_.clear();
    next_world_ = now_ + downtime;
  }

  void commit() {
    for (const Record& record : std::exchange(unsynced_, {})) store_.apply(record);
  }

  void launch_world() {
    ++tally_.worlds;
    started_ = last_whole_ = now_;
    leaders_.clear();
    for (std::size_t c = 0; c < layout_.size(); ++c) {
      for (std::size_t n = 0; n < keepers_[c].size(); ++n) {
        keepers_[c][n].is_reconciled = false;
        layout_[c].nodes[n].absence =
            keepers_[c][n].is_cut ? std::optional<std::string>("cut") : std::nullopt;
      }
    }
    root_.emplace(layout_, Policy{}, tally_.worlds, now_);
    store_.each_open_job([&](JobEntry entry) { root_->add(std::move(entry), now_); });
    for (std::size_t c = 0; c < layout_.size(); ++c) {
      ModelLeader& leader = leaders_.emplace_back(layout_[c]);
      if (layout_[c].present().empty()) leader.up.emplace_back(Inventory{});
      for (const std::size_t n : layout_[c].present()) {
        ModelKeeper& keeper = keepers_[c][n];
        if (keeper.lease == never) keeper.lease = now_ + failure_policy.lease;
        keeper.first_epoch = std::min(keeper.first_epoch, tally_.worlds);
        Inventory inventory{.is_whole_since = keeper.first_epoch};
        for (const auto& [id, part] : keeper.running)
          inventory.running.push_back({id, part.launch.placement});
        for (const auto& [id, ended] : keeper.results) inventory.ended.push_back(ended);
        keeper.down.clear();
        keeper.up = {inventory};
      }
    }
  }

  void tick() {
    now_ += 1s;
    if (!root_ && now_ >= next_world_) launch_world();
    if (root_) supervise();
    for (int round = below(8); root_ && round > 0; --round) {
      for (std::size_t c = 0; c < leaders_.size(); ++c) exchange(c);
      root_->pass(now_);
      speak();
    }
    std::map<std::pair<JobId, int>, AttemptId> at_work;
    for (auto& cluster : keepers_) {
      for (ModelKeeper& keeper : cluster) work(keeper, at_work);
    }
  }

  /// Ends a world with a silent node or one that is back, and otherwise beats.
  void supervise() {
    bool is_whole = true;
    for (std::size_t c = 0; c < layout_.size(); ++c) {
      for (std::size_t n = 0; n < keepers_[c].size(); ++n)
        is_whole &= keepers_[c][n].is_cut == layout_[c].nodes[n].absence.has_value();
      if (leaders_[c].reconciled) leaders_[c].down.emplace_back(Beat{.renews = true});
    }
    if (is_whole) last_whole_ = now_;
    if (now_ - last_whole_ >= failure_policy.timeout) {
      crash(0s);
    } else if (now_ - started_ >= failure_policy.safe_after()) {
      for (const AttemptId& id : std::set(root_->stranded())) {
        if (!root_->attempts().at(id).has_lease) continue;
        ++tally_.given_up;
        root_->give_up(id, now_);
      }
    }
  }

  void speak() {
    auto [records, orders] = root_->take_effects();
    std::ranges::move(records, std::back_inserter(unsynced_));
    if (!orders.empty() || one_in(10)) commit();
    for (const auto& [cluster, order] : orders) post(leaders_[cluster].down, order, true);
  }

  /// Takes some of the messages on a link, and leaves the rest for later.
  template <class Message>
  void deliver(std::deque<Message>& link, const auto& receive) {
    for (; !link.empty() && !one_in(12); link.pop_front()) std::visit(receive, link.front());
  }

  void relay(std::size_t c) {
    ModelLeader& leader = leaders_[c];
    auto [reports, orders] = leader.core.take_effects();
    for (auto& [node, order] : orders) leader.crews.pass_on(node, std::move(order));
    std::ranges::move(leader.core.take_effects().reports, std::back_inserter(reports));
    for (const auto& [node, order] : leader.crews.take_orders())
      post(keepers_[c][node].down, order, true);
    for (const auto& report : reports)
      post(leader.up, report, !std::holds_alternative<Inventory>(report));
  }

  void exchange(std::size_t c) {
    ModelLeader& leader = leaders_[c];
    const auto present = layout_[c].present();
    if (!present.empty() && keepers_[c][present.front()].is_cut) return;

    deliver(leader.down, Overloaded{[&](const Beat& beat) {
                                      relay(c);
                                      for (const std::size_t n : present)
                                        keepers_[c][n].down.emplace_back(beat);
                                    },
                                    [&](const auto& order) {
                                      if constexpr (requires { leader.core.obey(order, now_); })
                                        leader.core.obey(order, now_);
                                    }});
    relay(c);
    for (const std::size_t n : present) {
      ModelKeeper& keeper = keepers_[c][n];
      if (keeper.is_cut) continue;
      deliver(keeper.down, [&](const auto& order) { obey(keeper, order); });
      deliver(keeper.up, [&](const auto& report) {
        if constexpr (requires { leader.crews.receive(n, report); })
          leader.crews.receive(n, report);
      });
    }
    relay(c);
    deliver(leader.up, [&]<class Report>(const Report& report) {
      if constexpr (requires { root_->receive(c, report, now_); }) root_->receive(c, report, now_);
      speak();
      if (!std::is_same_v<Report, Inventory>) return;
      leader.reconciled = true;
      SetSpeeds rated;
      for (const NodeLayout& node : layout_[c].nodes) rated.speeds.push_back(node.absence ? 0 : 1);
      leader.down.insert(leader.down.end(), {Beat{.renews = true}, rated});
    });
  }

  void obey(ModelKeeper& keeper, const Launch& launch) {
    if (keeper.running.contains(launch.attempt) || keeper.results.contains(launch.attempt)) return;
    if (!launched_.emplace(launch.attempt, launch.place).second)
      fail("an attempt of job {} was launched twice", number(launch.attempt.job));
    keeper.running[launch.attempt] = {launch, 1 + below(one_in(3) ? 60 : 8),
                                      jobs_.at(launch.attempt.job).requeue};
    if (launch.place > 0) post(keeper.up, Ready{launch.attempt}, true);
  }

  void obey(ModelKeeper& keeper, const Stop& stop) {
    const auto found = keeper.running.find(stop.attempt);
    if (found == keeper.running.end()) return;
    ModelKeeper::Part& part = found->second;
    const bool at_once = stop.is_stale || keeper.is_frozen(part, now_);
    if (!part.stop) std::tie(part.stop, part.seconds_left) = std::pair(stop, 1 + below(3));
    if (at_once) finish(keeper, stop.attempt);
  }

  static void obey(ModelKeeper& keeper, const Stored& stored) {
    keeper.results.erase(stored.attempt);
  }
  void obey(ModelKeeper& keeper, const Beat& /*beat*/) const {
    keeper.lease = now_ + failure_policy.lease;
    keeper.is_reconciled = true;
  }
  static void obey(ModelKeeper& /*keeper*/, const auto& /*order*/) {}

  void finish(ModelKeeper& keeper, AttemptId id) {
    const ModelKeeper::Part part = std::move(keeper.running.extract(id).mapped());
    if (!part.stop) completed_.insert(id);
    const Ended ended{id,
                      part.launch.placement,
                      {.state = part.stop ? part.stop->as : State::Completed, .end = now_}};
    keeper.results[id] = ended;
    post(keeper.up, ended, true);
  }

  void work(ModelKeeper& keeper, std::map<std::pair<JobId, int>, AttemptId>& at_work) {
    std::vector<AttemptId> done;
    for (auto& [id, part] : keeper.running) {
      if (keeper.is_frozen(part, now_)) {
        tally_.freezes += now_ == keeper.lease ? 1 : 0;
        continue;
      }
      if (at_work.try_emplace({id.job, id.task}, id).first->second != id)
        fail("two attempts of job {} ran at once", number(id.job));
      if ((part.launch.place == 0 || part.stop) && --part.seconds_left == 0) done.push_back(id);
    }
    for (const AttemptId& id : done) finish(keeper, id);
  }

  [[nodiscard]] bool is_drained() const {
    const auto is_empty = [](const ModelKeeper& keeper) {
      return keeper.running.empty() && keeper.results.empty();
    };
    return root_ && root_->queue().jobs().empty() &&
           std::ranges::all_of(keepers_ | std::views::join, is_empty);
  }

  void check_job(JobId id, const JobSpec& spec, std::set<AttemptId>& recorded) {
    if (!store_.job(id)->state) fail("job {} never ended", number(id));
    const JobHistory history = store_.history(id);
    std::int64_t ends = 0;
    for (const TasksCancelled& cancelled : history.cancellations) ends += cancelled.tasks.size();
    for (const auto& [attempt, outcome, ends_task] : history.attempts) {
      ends += ends_task ? 1 : 0;
      tally_.reruns += attempt.id.number > 1 ? 1 : 0;
      if (!recorded.insert(attempt.id).second)
        fail("an attempt of job {} is charged twice", number(id));
      if (outcome.state == State::Completed && !completed_.contains(attempt.id))
        fail("job {} is said to have completed, and did not", number(id));
      if (attempt.id.number > 1 && !spec.requeue)
        fail("job {} ran again though it forbade that", number(id));
    }
    if (ends != tasks_of(spec).size())
      fail("the {} tasks of job {} ended {} times", tasks_of(spec).size(), number(id), ends);
  }

  void check_books() {
    commit();
    std::set<AttemptId> recorded;
    for (const auto& [id, spec] : jobs_) {
      check_job(id, spec, recorded);
    }
    for (const auto& [attempt, place] : launched_) {
      if (place == 0 && !recorded.contains(attempt))
        fail("an attempt of job {} ran with no record", number(attempt.job));
    }
    for (const ShareView& share : share_views(root_->board().shares, now_)) {
      if (share.running_cores != 0) fail("an account is still being charged");
    }
  }

  std::mt19937 random_;
  Time now_ = VirtualSite::origin;
  Layout layout_{cluster_of("a", 3, cores(2)), cluster_of("b", 2, cores(2))};
  Store store_{":memory:", "model"};
  std::vector<std::vector<ModelKeeper>> keepers_;
  std::deque<ModelLeader> leaders_;
  std::optional<Scheduler> root_;
  std::vector<Record> unsynced_;
  Time next_world_;
  Time started_;
  Time last_whole_;

  std::map<JobId, JobSpec> jobs_;
  std::set<std::pair<AttemptId, int>> launched_;
  std::set<AttemptId> completed_;
  FaultTally tally_;
};

}  // namespace

FaultTally run_faulty_world(unsigned seed) { return FaultyWorld(seed).run(); }

}  // namespace braid
