#include "global/core/idle_cores.hpp"

#include <gtest/gtest.h>

#include "support/virtual_site.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;

/// One node of four cores, on which a job holds one core and most of something else.
IdleRow idle_beside(Request running, std::optional<Request> waiting, const Policy& policy = {}) {
  VirtualSite site({cluster_of("c", 1, {4, 4 * gibibyte, 4 * gibibyte, 1})}, policy);
  running.time_limit = 1h;
  site.submit({running});
  site.run_until(1min);
  if (waiting) site.submit({*waiting});
  site.run_until(2min);
  return idle_cores(site.scheduler.board(), site.now).at(0);
}

TEST(IdleCores, HaveTheCauseThatKeepsTheWaitingJobsOff) {
  EXPECT_EQ(idle_beside({}, std::nullopt).no_demand, 3);
  EXPECT_EQ(idle_beside({.memory = 4 * gibibyte}, Request{}).memory, 3);
  EXPECT_EQ(idle_beside({.scratch = 4 * gibibyte}, Request{.scratch = 1}).scratch, 3);
  EXPECT_EQ(idle_beside({.gpus = 1}, Request{.gpus = 1}).gpus, 3);
  EXPECT_EQ(idle_beside({}, Request{.tasks = 4}).reserved, 3);
  EXPECT_EQ(idle_beside({}, Request{.cores_per_task = 4}).reserved, 3);
  EXPECT_EQ(idle_beside({}, Request{}, {.max_jobs_per_user = 1}).other, 3);
}

TEST(IdleCores, OfANodeThatIsDrainedOrDownCountAsDown) {
  VirtualSite site({cluster_of("c", 3, cores(2))});
  site.order(0, SetSpeeds{{0, 1, 1}});
  site.order(0, SetClosures{{{}, {Window{site.now}}, {}}});
  site.run_until(1min);
  const IdleRow row = idle_cores(site.scheduler.board(), site.now).at(0);
  EXPECT_EQ(row.down, 4);
  EXPECT_EQ(row.no_demand, 2);
}

}  // namespace
}  // namespace braid
