#include "fuzz/targets.hpp"

#include <random>

#include "support/scratch_folder.hpp"

namespace braid {
namespace {

TEST(FuzzTargets, TakeTheirSeedsAndAtWorstRefuseThemChanged) {
  std::mt19937 random(1);
  for (const auto& [name, target] : all_targets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_NO_THROW(target.feed(seed)) << name;
      for (int round = 0; round < 20; ++round) {
        std::string changed = seed;
        changed[random() % changed.size()] = static_cast<char>(random());
        EXPECT_NO_THROW(failure_of([&] { target.feed(changed); })) << name;
      }
    }
  }
}

}  // namespace
}  // namespace braid
