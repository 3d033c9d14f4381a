#include <gmock/gmock.h>

#include <csignal>

#include "client/run/course.hpp"
#include "local/core/lines.hpp"
#include "local/core/step_slots.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using testing::ElementsAre;

/// Two tasks of two cores on each of nodes a and b, which it has whole with six cores, and one on
/// c.
StepSlots job_slots() {
  return {{.placement = {"a,b,c"},
           .nodes = {{0, 2, 2, {.cores = 6, .gpus = 1}}, {2, 1, 1, {.cores = 2}}}},
          2};
}

std::string layout_of(const StepSlots& slots, const StepRequest& request) {
  const auto berths = slots.find(request);
  if (!berths) return "waits";
  std::string text;
  for (const Berth& berth : *berths) text += fmt::format("{}{}", berth.node, berth.tasks);
  return text;
}

TEST(StepSlots, AStepLiesAsItsJobDoesUnlessItSaysOtherwise) {
  const StepSlots slots = job_slots();
  EXPECT_EQ(layout_of(slots, {}), "a2b2c1");
  EXPECT_EQ(layout_of(slots, {.tasks = 3}), "a2b1");
  EXPECT_EQ(layout_of(slots, {.tasks = 7}), "a3b3c1");
  EXPECT_EQ(layout_of(slots, {.tasks = 4, .nodes = 3}), "a2b1c1");
  EXPECT_EQ(layout_of(slots, {.nodes = 1}), "a2");
  EXPECT_EQ(layout_of(slots, {.tasks_per_node = 1}), "a1b1c1");
  EXPECT_EQ(layout_of(slots, {.cores_per_task = 4}), "a1b1");
  EXPECT_EQ(layout_of(slots, {.tasks = 2, .nodelist = {"b", "c"}}), "b1c1");
  EXPECT_EQ(layout_of(slots, {.gpus = 1, .exclude = {"a"}}), "b2");
  for (const StepRequest& request : {StepRequest{.tasks = 8},
                                     {.nodes = 4},
                                     {.tasks = 1, .nodes = 2},
                                     {.cores_per_task = 7},
                                     {.gpus = 2}}) {
    EXPECT_THAT(failure_of([&] { layout_of(slots, request); }), testing::HasSubstr("does not fit"));
  }
}

TEST(StepSlots, StepsWaitForEachOthersCoresUnlessTheyOverlap) {
  StepSlots slots = job_slots();
  const auto first = slots.find({.tasks = 2}).value();
  slots.mark(first, true);
  EXPECT_THAT(slots.find({.tasks = 1}).value().at(0).cores, ElementsAre(4, 5));
  EXPECT_EQ(layout_of(slots, {}), "waits");
  EXPECT_EQ(layout_of(slots, {.overlap = true}), "a2b2c1");
  slots.mark(first, false);
  EXPECT_EQ(layout_of(slots, {}), "a2b2c1");
}

TEST(Lines, AreHeldUntilWholeAndLabelledOnce) {
  Lines lines("3: ");
  EXPECT_EQ(lines.add("a\nb"), "3: a\n");
  EXPECT_EQ(lines.flush(), "3: b");
  EXPECT_EQ(lines.add("c\n\nd"), "c\n3: \n");
  EXPECT_EQ(lines.add(std::string(100'000, 'x')).size(), 100'004);
}

const Grant three_nodes{.berths = {{"a", 2}, {"b", 1}, {"c", 1}}};

TEST(Course, AFenceEndsWhenEachOfItsOwnNodesHasJoined) {
  Course course(three_nodes);
  course.receive(2, Fence{{}, "C"});
  course.receive(1, Fence{{1, 2}, "y"});
  course.receive(0, Fence{{}, "A"});
  EXPECT_TRUE(course.take_orders().empty());
  course.receive(0, Fence{{1, 2}, "x"});
  course.receive(1, Fence{{}, "B"});
  std::vector<std::string> sent;
  for (const auto& [place, order] : course.take_orders())
    sent.push_back(std::to_string(place) + std::get<Fence>(order).data);
  EXPECT_THAT(sent, ElementsAre("0xy", "1xy", "0ABC", "1ABC", "2ABC"));
}

TEST(Course, TheFirstFailureStopsTheRestAndIsTheOneReported) {
  Course course(three_nodes);
  course.receive(1, TaskEnded{2, 0});
  course.receive(1, Vacated{});
  EXPECT_FALSE(course.is_stopping());
  course.receive(2, TaskEnded{3, 7 << 8});
  course.receive(0, TaskEnded{0, SIGTERM});
  EXPECT_EQ(course.take_orders().size(), 2);
  course.receive(2, Vacated{});
  course.lose(2, "its call ended");
  EXPECT_FALSE(course.is_over());
  course.lose(0, "its call ended");
  EXPECT_TRUE(course.is_over());
  EXPECT_THAT(course.end(), testing::FieldsAre(7, "task 3 on node c exited with 7"));
}

}  // namespace
}  // namespace braid
