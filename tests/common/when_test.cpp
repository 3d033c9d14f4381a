#include "common/os/when.hpp"

#include <gmock/gmock.h>

#include "common/os/process.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

TEST(Moments, AreReadInLocalTime) {
  const Time now = parse_moment("2027-01-31T12:00", {});
  const auto read = [&](std::string_view text) { return local_time(parse_moment(text, now)); };
  EXPECT_EQ(read("now"), "2027-01-31 12:00:00");
  EXPECT_EQ(read("now+2h"), "2027-01-31 14:00:00");
  EXPECT_EQ(read("now+90"), "2027-01-31 12:01:30");
  EXPECT_EQ(read("13:30"), "2027-01-31 13:30:00");
  EXPECT_EQ(read("08:00"), "2027-02-01 08:00:00");
  EXPECT_EQ(read("2027-07-01"), "2027-07-01 00:00:00");
  EXPECT_EQ(read("2027-07-01 08:00:05"), "2027-07-01 08:00:05");
  for (const char* text : {"", "soon", "2027-02-30", "01/02/2027", "25:00", "2027-01-01T08:00Z"}) {
    EXPECT_THROW(parse_moment(text, now), Failure) << text;
  }
}

}  // namespace
}  // namespace braid
