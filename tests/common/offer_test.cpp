#include "common/job/offer.hpp"

#include <gmock/gmock.h>

#include <random>

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// How many tasks each node gets, on idle nodes with these cores.
std::vector<int> spread(const std::vector<std::int64_t>& cores, const Request& request) {
  std::vector<NodeGroup> groups;
  for (const std::int64_t count : cores) append_node(groups, {{count}, 1});
  Offer offer;
  offer.set_nodes(groups);
  std::vector<int> tasks(cores.size());
  for (const Part& part : offer.fit({.request = request}, {}).value_or(Fit{}).nodes) {
    std::fill_n(tasks.begin() + part.first, part.count, part.tasks);
  }
  return tasks;
}

TEST(Allocation, FillsAsFewNodesAsItCanAndWastesNoLargeOneOnTheRemainder) {
  EXPECT_THAT(spread({8, 4, 8}, {.tasks = 3, .most_nodes = 3}), ElementsAre(0, 3, 0));
  EXPECT_THAT(spread({8, 4, 8}, {.tasks = 11, .most_nodes = 11}), ElementsAre(8, 3, 0));
  EXPECT_THAT(spread({8, 4, 8}, {.tasks = 17, .most_nodes = 2}), ElementsAre(0, 0, 0));
}

TEST(Allocation, SpreadsEvenlyOverTheNodesThatWereAskedFor) {
  EXPECT_THAT(spread({8, 8, 8, 8}, {.tasks = 7, .least_nodes = 3, .most_nodes = 3}),
              ElementsAre(3, 2, 2, 0));
  EXPECT_THAT(spread({8, 1, 8}, {.tasks = 9, .least_nodes = 3, .most_nodes = 3}),
              ElementsAre(4, 1, 4));
  EXPECT_THAT(spread({8, 8, 8}, {.tasks = 5, .most_nodes = 5, .tasks_per_node = 2}),
              ElementsAre(2, 2, 1));
}

TEST(Offer, GivesTheSameAnswersWhateverItHasBeenAskedBefore) {
  std::mt19937 random(1);
  const std::vector<NodeGroup> nodes{{30, {{16}, 1}}, {10, {{8}, 1}}};
  const Demand wide{JobId{-1}, {.tasks = 400, .most_nodes = 400}};
  Offer used;
  used.set_nodes(nodes);
  std::vector<AttemptId> running;
  for (int step = 1; step < 1500; ++step) {
    const Time now{1s * step};
    const int tasks = static_cast<int>(1 + (random() % 3));
    if (auto fit = used.fit({.request = {.tasks = tasks, .most_nodes = tasks}}, now)) {
      const Time end = random() % 9 == 0 ? never : now + (10s * static_cast<int>(random() % 100));
      used.book({running.emplace_back(JobId{step}), now, end, std::move(fit->nodes)});
    }
    if (random() % 3 == 0) used.release(running[random() % running.size()]);
    if (step % 10 != 0) continue;

    Offer fresh;
    fresh.set_nodes(nodes);
    for (const Booking& booking : used.bookings()) fresh.book(booking);
    const Fit expected = fresh.soonest(wide, now, Heeding::Closures).value();
    const Fit found = used.soonest(wide, now, Heeding::Closures).value();
    ASSERT_EQ(found.start, expected.start) << step;
    ASSERT_EQ(found.nodes, expected.nodes) << step;
  }
}

}  // namespace
}  // namespace braid
