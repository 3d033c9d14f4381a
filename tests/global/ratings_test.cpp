#include "global/core/ratings.hpp"

#include <gmock/gmock.h>

namespace braid {
namespace {

TEST(Ratings, AlikeNodesShareTheMedianSpeed) {
  Ratings ratings;
  ratings.record({{"a", {"k", 38}}, {"b", {"k", 40.04}}, {"c", {"k", 41}}, {"d", {"other", 12}}});
  EXPECT_EQ(ratings.kinds["k"].speed, 4);
  EXPECT_EQ(ratings.kinds["other"].speed, 1.2);
  EXPECT_TRUE(ratings.slow_nodes().empty());
}

TEST(Ratings, NoiseAndOneBadProbeRepriceNothing) {
  Ratings ratings;
  for (const double reading : {40, 36, 44, 20, 41, 20, 60, 40}) {
    ratings.record({{"a", {"k", reading}}});
    EXPECT_EQ(ratings.kinds["k"].speed, 4) << reading;
  }
}

TEST(Ratings, TwoProbesInARowThatDisagreeDo) {
  Ratings ratings;
  for (const double reading : {12, 41, 42}) ratings.record({{"a", {"k", reading}}});
  EXPECT_EQ(ratings.kinds["k"].speed, 4.2);
}

TEST(Ratings, ASlowNodeIsFlaggedAndDragsNoSiblingDown) {
  Ratings ratings;
  ratings.record({{"a", {"k", 40}}, {"b", {"k", 40}}});
  for (int i = 0; i < 3; ++i) ratings.record({{"b", {"k", 15}}});
  EXPECT_THAT(ratings.slow_nodes(), testing::ElementsAre(testing::Pair("b", 40)));
  EXPECT_EQ(ratings.kinds["k"].speed, 4);
}

TEST(Ratings, HoldOnlyWhileTheHardwareIsTheSame) {
  const Hardware before{.model = "m", .flags = {"avx2", "ibrs"}};
  Ratings ratings;
  ratings.record({{"a", {hardware_kind(before), 40}}});
  EXPECT_NE(ratings.find("a", hardware_kind({.model = "m", .flags = {"avx2", "stibp"}})), nullptr);
  EXPECT_EQ(ratings.find("a", hardware_kind({.model = "m", .flags = {"avx2", "avx512f"}})),
            nullptr);
  EXPECT_EQ(ratings.find("a", hardware_kind({.model = "newer", .flags = before.flags})), nullptr);
}

}  // namespace
}  // namespace braid
