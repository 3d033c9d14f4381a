#include <random>
#include <set>

#include "common/job/allocation.hpp"
#include "common/job/output_path.hpp"
#include "common/job/task_set.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

TEST(TaskSet, StaysCompact) {
  EXPECT_EQ(TaskSet::parse("0-999999").size(), 1'000'000);
  EXPECT_EQ(TaskSet::parse("0-15:4").text(), "0-12:4");
  EXPECT_EQ(TaskSet::parse("16-32,0,6,17").text(), "0,6,16-32");
}

TEST(TaskSet, RefusesBadAndOversizedRanges) {
  for (const auto* text : {"", "a", "5-1", "1-", "-1", "1-5:0", "1,,2", "1-2-3"}) {
    EXPECT_THROW(TaskSet::parse(text), Failure) << text;
  }
  EXPECT_THAT(failure_of([] { TaskSet::parse("0-1000000"); }), HasSubstr("at most 1000000 tasks"));
}

TEST(TaskSet, BehavesLikeASetUnderRandomChanges) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const int step = static_cast<int>(1 + (seed % 4));
    TaskSet tasks = TaskSet::parse(fmt::format("3-60:{}", step));
    std::set<int> model;
    for (int i = 3; i <= 60; i += step) model.insert(i);
    for (int change = 0; change < 60; ++change) {
      const int index = static_cast<int>(random() % 70);
      if (random() % 2 == 0) {
        tasks.insert(index);
        model.insert(index);
      } else {
        EXPECT_EQ(tasks.intersects(TaskSet::of(index)), model.contains(index));
        EXPECT_EQ(tasks.extract(TaskSet::of(index)).size(), model.erase(index));
      }
      ASSERT_EQ(tasks.size(), std::ssize(model)) << seed;
    }
    const TaskSet reread = TaskSet::parse(tasks.text());
    EXPECT_EQ(tasks.first(), *model.begin());
    for (int i = 0; i < 70; ++i) EXPECT_EQ(reread.contains(i), model.contains(i)) << seed;
  }
}

TEST(Need, IsTheCoresPartOfTheNodeUnlessTheJobSaysOtherwise) {
  const Resources node{8, 64 * gibibyte, 80 * gibibyte, 2};
  EXPECT_EQ(need_on(node, {}, 2), (Resources{2, 16 * gibibyte, 20 * gibibyte, 0}));
  EXPECT_EQ(need_on(node, {.memory = gibibyte, .scratch = 0}, 1), (Resources{1, gibibyte, 0, 0}));
  EXPECT_EQ(need_on(node, {.memory = 0}, 1).memory, node.memory);
  EXPECT_EQ(need_on(node, {.memory = gibibyte, .exclusive = true}, 1), node);
  EXPECT_FALSE(within(need_on(node, {.exclusive = true}, 9), node));
}

TEST(JobRef, NamesAJobOrItsTasks) {
  for (const auto* text : {"12", "12_3", "12_[3-9]"}) EXPECT_EQ(text_of(parse_job_ref(text)), text);
  for (const auto* text : {"", "x", "0", "-1", "12_", "12_x"})
    EXPECT_THROW(parse_job_ref(text), Failure) << text;
}

TEST(OutputPath, FillsInPatterns) {
  JobSpec spec{.name = "../a", .directory = "/w"};
  const auto path = [&] { return output_paths(spec, "u", {JobId{7}, 3}, "n1").output; };
  EXPECT_EQ(path(), "/w/braid-7.out");
  spec.output = "logs/%x-%4j-%u@%N%%%q%";
  fill_in_name(spec);
  EXPECT_EQ(path(), "/w/logs/.._a-0007-u@n1%%q%");
  spec.array = "1-5";
  spec.output = "/abs/%A.%2a.%j";
  EXPECT_EQ(path(), "/abs/7.03.7_3");
}

TEST(Diskless, WhatIsSaidToFitDoesAndHoldsItsScratchInMemory) {
  std::mt19937 random(1);
  const Resources node{8, 800, 800};
  const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  int fitted = 0;
  for (int round = 0; round < 5000; ++round) {
    const Resources room = up_to(2) == 0 ? node : Resources{up_to(8), up_to(800), 800};
    Request request{.tasks = 8, .scratch = up_to(800)};
    if (round % 3 == 1) request.memory = 1 + up_to(500);
    if (round % 3 == 2) request.memory_per_core = 1 + up_to(100);
    const int tasks = tasks_within(room, node, request, true);
    if (tasks == 0) continue;
    ++fitted;
    const Resources need = need_on(node, request, tasks, true);
    ASSERT_TRUE(within(need, room)) << round;
    const Bytes both = need_on(node, request, tasks).memory + *request.scratch;
    ASSERT_EQ(need.memory, round % 3 == 0 ? std::min(both, node.memory) : both) << round;
  }
  EXPECT_GT(fitted, 1000);
}

}  // namespace
}  // namespace braid
