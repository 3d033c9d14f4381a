#include "analysis/simulation/replay.hpp"

#include <algorithm>

#include "analysis/simulation/virtual_world.hpp"
#include "common/base/failure.hpp"

namespace braid {
namespace {

/// Braid's own policy: the cores that a live site runs.
class Cores : public Dispatcher {
 public:
  Cores(const Scenario& scenario, Schedule& schedule, Witness* witness)
      : scenario_(scenario),
        witness_(witness),
        world_(scenario.layout, scenario.policy, trace_origin) {
    world_.on_record = [this, &schedule](const Record& record) {
      const auto* ended = std::get_if<AttemptEnded>(&record);
      if (ended == nullptr) return;
      if (witness_ != nullptr) witness_->note_attempt(*ended);
      const auto& [id, cluster, at, stop_as, has_lease] = ended->attempt;
      schedule[number(id.job) - 1] = {at.start, ended->outcome.end, at.resources.cores,
                                      *world_.scheduler.board().cluster_named(cluster)};
    };
  }

  [[nodiscard]] Time next_event() const override { return world_.next_event(); }
  void move_to(Time time) override {
    if (witness_ != nullptr) witness_->note_board(world_.scheduler.board(), time);
    world_.move_to(time);
  }
  void decide() override { world_.settle(); }

  void submit(std::size_t arrival) override {
    const TraceJob& job = scenario_.arrivals[arrival].job;
    world_.add({.id = JobId{static_cast<std::int64_t>(arrival) + 1},
                .submit = world_.now,
                .user = job.user,
                .spec = {.account = job.account, .request = job.request},
                .waiting = TaskSet::of(0)},
               job.work);
  }

 private:
  const Scenario& scenario_;
  Witness* witness_;
  VirtualWorld world_;
};

}  // namespace

std::optional<Baseline> baseline_named(std::string_view name) {
  if (name == "braid") return std::nullopt;
  if (name == "fcfs") return Baseline::Fcfs;
  if (name == "easy") return Baseline::Easy;
  if (name == "power") return Baseline::Power;
  fail("there is no policy '{}'; choose braid, easy, fcfs or power", name);
}

Schedule replay(const Scenario& scenario, std::optional<Baseline> baseline,
                const std::function<void(double)>& progress, Witness* witness) {
  const auto& arrivals = scenario.arrivals;
  Schedule schedule(arrivals.size());
  const std::unique_ptr<Dispatcher> dispatcher =
      baseline ? baseline_dispatcher(*baseline, scenario, schedule)
               : std::make_unique<Cores>(scenario, schedule, witness);

  const std::size_t progress_step = 1 + (arrivals.size() / 100);
  for (std::size_t next = 0;;) {
    const Time now =
        std::min(dispatcher->next_event(), next < arrivals.size() ? arrivals[next].submit : never);
    if (now == never) break;
    dispatcher->move_to(now);
    for (; next < arrivals.size() && arrivals[next].submit == now; ++next) {
      dispatcher->submit(next);
      if (progress && next % progress_step == 0) {
        progress(static_cast<double>(next) / static_cast<double>(arrivals.size()));
      }
    }
    dispatcher->decide();
  }
  invariant(std::ranges::count(schedule, 0, &Ran::cores) == 0, "every job of a replay runs");
  return schedule;
}

}  // namespace braid
