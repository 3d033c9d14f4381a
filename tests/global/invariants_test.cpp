// What must hold on any site, for any workload, however messages are delayed.
#include <gmock/gmock.h>

#include <random>

#include "common/base/text.hpp"
#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

class AnySite : public testing::TestWithParam<unsigned> {
 protected:
  int upto(int most) { return static_cast<int>(1 + (random_() % most)); }
  bool one_in(int count) { return upto(count) == 1; }

  Layout random_layout() {
    Layout layout;
    for (int i = upto(3); i > 0; --i) {
      layout.push_back(cluster_of(fmt::format("c{}", i), upto(4), {}, 0.5 * upto(4)));
      for (NodeLayout& node : layout.back().nodes) {
        node.capacity = {2L * upto(3), 4 * gibibyte * upto(2), 6 * gibibyte, upto(3) - 1};
      }
    }
    return layout;
  }

  Policy random_policy() {
    Policy policy{.window = 1h * upto(200)};
    for (const char* name : {"p", "p/x", "p/y", "q"}) {
      AccountConfig& account = policy.accounts.emplace_back(name, upto(3));
      if (one_in(3)) account.min["cores"] = upto(4);
      if (one_in(3)) account.max["cores"] = 3 + upto(8);
      if (one_in(4)) account.max["memory"] = gibibyte * (3 + upto(8));
      if (one_in(3)) account.min_cluster = "c1";
      account.preemptible = one_in(4);
    }
    if (one_in(3)) policy.max_jobs_per_user = upto(5);
    if (one_in(3)) policy.rules["c2"] = {{"p"}, one_in(2) ? std::optional(2h) : std::nullopt};
    return policy;
  }

  VirtualJob random_job() {
    VirtualJob job{.request = {.tasks = upto(6),
                               .cores_per_task = one_in(4) ? 2 : 1,
                               .gpus = one_in(4) ? 1 : 0,
                               .exclusive = one_in(10)},
                   .runs_for = 1min * upto(one_in(10) ? 5000 : 60),
                   .user = fmt::format("u{}", upto(3)),
                   .account = std::array{"p/x", "p/y", "q"}.at(upto(3) - 1),
                   .array = fmt::format("1-{}", upto(4)),
                   .throttle = upto(3) - 1,
                   .preemptible = one_in(3)};
    Request& request = job.request;
    if (one_in(2)) request.most_nodes = request.tasks;
    if (one_in(4)) request.least_nodes = upto(request.most_nodes);
    if (one_in(3)) request.memory = upto(6) * gibibyte;
    if (one_in(4)) request.scratch = upto(6) * gibibyte;
    if (!one_in(4)) request.time_limit = 1min * upto(90);
    return job;
  }

  /// Recounts each leader's bookings, node by node.
  void expect_nothing_overbooked() {
    for (const Cluster& leader : site_.leaders) {
      std::vector<Resources> held(leader.nodes().size());
      for (const Booking& booking : leader.offer().bookings()) {
        int tasks = 0;
        int nodes = 0;
        for (const Part& part : booking.nodes) {
          for (Resources& each : std::span(held).subspan(part.first, part.count)) each += part.each;
          tasks += part.tasks * part.count;
          nodes += part.count;
        }
        const Request& request = jobs_.at(booking.attempt.job).request;
        EXPECT_EQ(tasks, request.tasks);
        EXPECT_EQ(nodes, std::clamp(nodes, request.least_nodes, request.most_nodes));
      }
      for (std::size_t i = 0; i < held.size(); ++i)
        EXPECT_TRUE(within(held[i], leader.nodes()[i].capacity));
    }
  }

  void expect_limits_kept() {
    std::map<std::string, int> running;
    for (const auto& [id, attempt] : site_.scheduler.attempts()) ++running[jobs_.at(id.job).user];
    for (const auto& [user, count] : running)
      EXPECT_LE(count, policy_.max_jobs_per_user.value_or(count));
    for (const AccountConfig& account : policy_.accounts) {
      Resources held;
      for (const auto& [id, attempt] : site_.scheduler.attempts()) {
        if (nests_in(jobs_.at(id.job).account, account.name)) held += attempt.placement.resources;
      }
      EXPECT_TRUE(within(held, with_declared(held, account.max))) << account.name;
    }
  }

  void submit_or_cancel() {
    if (one_in(10) && !jobs_.empty()) {
      site_.scheduler.cancel(*cancelled_.insert(JobId{upto(static_cast<int>(jobs_.size()))}).first,
                             std::nullopt, site_.now);
    }
    const VirtualJob job = random_job();
    const std::string refusal = failure_of([&] { jobs_[site_.submit(job)] = job; });
    EXPECT_THAT(refusal,
                testing::ContainsRegex("did not fail|can ever fit|will take it|may hold at most"));
  }

  void close_a_node() {
    const std::size_t cluster = upto(static_cast<int>(layout_.size())) - 1;
    SetClosures order{{layout_[cluster].nodes.size(), std::vector<Window>{}}};
    const Time from = site_.now + (1min * upto(60));
    order.windows.front().push_back({from, from + (1min * upto(120))});
    site_.order(cluster, order);
  }

  std::mt19937 random_{GetParam()};
  Layout layout_ = random_layout();
  Policy policy_ = random_policy();
  VirtualSite site_{layout_, policy_};
  std::map<JobId, VirtualJob> jobs_;
  std::set<JobId> cancelled_;
};

TEST_P(AnySite, NothingIsOverbookedLimitsHoldAndEveryTaskEndsOnce) {
  for (int step = 0; step < 80; ++step) {
    submit_or_cancel();
    if (one_in(20)) close_a_node();
    for (int event = upto(20); event > 0; --event) {
      if (one_in(3)) site_.scheduler.pass(site_.now);
      if (one_in(8)) site_.end_next();
      site_.deliver_one(random_());
      expect_nothing_overbooked();
      expect_limits_kept();
    }
  }
  for (site_.settle(); site_.next_event() != never; site_.settle()) {
    expect_nothing_overbooked();
    expect_limits_kept();
    site_.move_to(std::max(site_.now, site_.next_event()));
  }

  EXPECT_EQ(site_.verdicts.size(), jobs_.size());
  for (const auto& [id, job] : jobs_) {
    const auto runs = site_.runs_of(id);
    EXPECT_TRUE(cancelled_.contains(id) ||
                std::ranges::count(runs, true, &AttemptEnded::ends_task) ==
                    TaskSet::parse(job.array).size())
        << number(id);
    const bool marked =
        job.preemptible || std::ranges::any_of(policy_.accounts, [&](const AccountConfig& account) {
          return account.preemptible && nests_in(job.account, account.name);
        });
    for (const AttemptEnded& run : runs)
      EXPECT_TRUE(marked || run.outcome.state != State::Preempted);
  }
}
INSTANTIATE_TEST_SUITE_P(Seeded, AnySite, testing::Range(0U, 100U));

}  // namespace
}  // namespace braid
