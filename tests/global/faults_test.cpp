// BRAID_SEEDS=FIRST-LAST chooses the seeds, so one that fails can be replayed.
#include <gmock/gmock.h>

#include "client/supervisor/roster.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "support/faulty_world.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

TEST(Faults, LoseNoJobRunNoneTwiceAtOnceAndChargeNoneTwice) {
  const auto range = split(variable("BRAID_SEEDS").value_or("1-300"), '-');
  FaultTally all;
  for (int seed = std::stoi(range.front()); seed <= std::stoi(range.back()); ++seed) {
    try {
      const auto [worlds, tasks, reruns, freezes, given_up] = run_faulty_world(seed);
      all = {all.worlds + worlds, all.tasks + tasks, all.reruns + reruns, all.freezes + freezes,
             all.given_up + given_up};
    } catch (const std::exception& error) {
      ADD_FAILURE() << "BRAID_SEEDS=" << seed << ": " << error.what();
    }
  }
  std::cout << all.worlds << " worlds, " << all.tasks << " tasks, " << all.reruns << " reruns, "
            << all.freezes << " freezes, " << all.given_up << " given up\n";
  if (range.size() > 1) {
    EXPECT_THAT((std::array{all.reruns, all.freezes, all.given_up}), testing::Each(testing::Gt(0)));
  }
}

TEST(Faults, AStopThatKeepsJobsLeavesNoneUnleasedThatTheRootCountsOn) {
  for (const unsigned seed : {1015U, 30536U, 58160U, 88004U})
    EXPECT_NO_THROW(run_faulty_world(seed)) << seed;
}

TEST(Roster, KeepsAFlappingHostOutForEverLongerUntilItHasBehaved) {
  Roster roster;
  Time now{24h};
  for (const Duration wait : {10s, 20s, 40s}) {
    roster.leave_out("h", "silent", 10s, now);
    EXPECT_TRUE(roster.due(now + wait - 1s).empty());
    EXPECT_EQ(roster.due(now += wait).size(), 1);
    roster.take_back("h");
  }
  roster.leave_out("h", "silent", 10s, now += 2h);
  EXPECT_EQ(roster.due(now + 10s).size(), 1);

  for (int death = 0; death < 3; ++death) {
    EXPECT_FALSE(roster.absent().contains("g"));
    roster.blame("g", 10s, now);
  }
  EXPECT_TRUE(roster.absent().contains("g"));
}

}  // namespace
}  // namespace braid
