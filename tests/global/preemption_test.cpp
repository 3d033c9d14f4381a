#include <gmock/gmock.h>

#include "support/scratch_folder.hpp"
#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// One node of eight cores. Account "owner" has a minimum of four.
class Preempting : public testing::Test {
 protected:
  JobId guest(int tasks, bool preemptible = true, const std::string& array = "") {
    return site_.submit({.request = {.tasks = tasks},
                         .runs_for = 10h,
                         .account = "guest",
                         .array = array,
                         .preemptible = preemptible});
  }

  JobId submit_for(const std::string& account, int tasks, const std::string& array = "") {
    return site_.submit({.request = {.tasks = tasks},
                         .runs_for = 3h,
                         .account = account,
                         .array = array,
                         .preemptible = true});
  }

  std::vector<JobId> preempted() {
    std::vector<JobId> jobs;
    for (const auto& [attempt, outcome, last] : site_.ended) {
      if (attempt.stop_as == State::Preempted) jobs.push_back(attempt.id.job);
    }
    return jobs;
  }

  VirtualSite site_{{cluster_of("c", 1, cores(8))},
                    {.accounts = {{"owner", 0.001, {{"cores", 4}}},
                                  {"guest"},
                                  {"peer"},
                                  {.name = "scavenger", .preemptible = true}}}};
};

TEST_F(Preempting, WaitsForTheTimeoutThenStopsTheJobsThatLoseLeast) {
  std::vector<JobId> guests;
  for (int i = 0; i < 4; ++i) {
    guests.push_back(guest(2));
    site_.run_until(10min * (i + 1));
  }
  const JobId owed = submit_for("owner", 3);
  site_.run_to_the_end();
  EXPECT_EQ(site_.start_of(owed), 45min);
  EXPECT_THAT(preempted(), testing::UnorderedElementsAre(guests[2], guests[3]));
  EXPECT_EQ(site_.runs_of(guests[3]).back().attempt.id.number, 2);
  EXPECT_EQ(site_.verdicts[guests[3]], State::Completed);
}

TEST_F(Preempting, SparesASmallJobThatTheLargeOneMakesNeedless) {
  const JobId large = guest(7);
  site_.run_until(1h);
  guest(1);
  site_.run_until(2h);
  submit_for("owner", 4);
  site_.run_until(3h);
  EXPECT_THAT(preempted(), ElementsAre(large));
}

TEST_F(Preempting, TakesNoMoreThanTheMinimum) {
  guest(1, true, "1-99");
  site_.run_until(1h);
  submit_for("owner", 1, "1-99");
  site_.run_until(3h);
  EXPECT_EQ(site_.held_by("owner"), 4);
  EXPECT_EQ(preempted().size(), 4);
}

TEST_F(Preempting, StopsNothingUnlessThatMakesEnoughRoom) {
  guest(6, false);
  guest(2);
  site_.run_until(1h);
  const JobId owed = submit_for("owner", 4);
  site_.run_to_the_end();
  EXPECT_TRUE(preempted().empty());
  EXPECT_EQ(site_.start_of(owed), 10h);
}

TEST_F(Preempting, TakesTheJobsOfAnAccountThatTheSiteMarked) {
  const JobId once = site_.submit(
      {.request = {.tasks = 8}, .runs_for = 10h, .account = "scavenger", .requeue = false});
  site_.run_until(1h);
  submit_for("owner", 1);
  site_.run_to_the_end();
  EXPECT_THAT(preempted(), ElementsAre(once));
  EXPECT_EQ(site_.verdicts[once], State::Cancelled);
}

TEST_F(Preempting, RestoresTheSetPartOfAShareAndThenRests) {
  guest(1, true, "1-999");
  site_.run_until(1h);
  submit_for("peer", 1, "1-999");
  site_.run_until(2h);
  EXPECT_EQ(site_.held_by("peer"), 2);
  site_.run_until(200h);
  EXPECT_EQ(preempted().size(), 2);
}

TEST_F(Preempting, NeverTakesAnAccountBelowItsOwnMinimum) {
  submit_for("owner", 1, "1-4");
  guest(4, false);
  site_.run_until(1h);
  submit_for("peer", 1, "1-9");
  site_.run_until(2h);
  EXPECT_TRUE(preempted().empty());
}

TEST(Preemption, KeepsTheRoomWhileItsVictimsLeaveOneByOne) {
  VirtualSite site({cluster_of("c", 1, cores(4))},
                   {.accounts = {{"owner", 1, {{"cores", 4}}}, {"guest"}}});
  site.submit({.request = {.time_limit = 10h},
               .runs_for = 10h,
               .account = "guest",
               .array = "1-4",
               .preemptible = true});
  site.run_until(1h);
  site.submit({.request = {.tasks = 4}, .account = "owner"});
  site.run_until(65min - 1s);
  site.move_to(site.next_event());
  site.scheduler.pass(site.now);
  for (int leaving = 4; leaving > 0; --leaving) {
    while (site.deliver_one()) {
    }
    site.scheduler.pass(site.now);
    EXPECT_EQ(site.held_by("guest"), leaving);
    site.end_next();
  }
  site.settle();
  EXPECT_EQ(site.held_by("owner"), 4);
}

}  // namespace
}  // namespace braid
