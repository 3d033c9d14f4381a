#include <random>

#include "analysis/usage/statement.hpp"
#include "common/os/process.hpp"
#include "common/usage/row_sources.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using namespace std::chrono;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class TotalsTest : public testing::Test, public ScratchFolder {
 protected:
  void TearDown() override {
    zone_ ? ::setenv("TZ", zone_->c_str(), 1) : ::unsetenv("TZ");
    ::tzset();
  }

  JobRow& ran(Time start, Duration length, State state = State::Completed) {
    JobRow& row = rows_.emplace_back(
        job_row({}, "c", {.resources = {4, gibibyte, 0, 1}, .speed = 2, .start = start},
                {.state = state, .end = start + length}));
    row.submit = row.start - 60;
    row.cost = cost_of(row, prices_);
    return row;
  }

  std::string save(const std::string& name, const UsageHeader& header) {
    Hdf5File file = Hdf5File::create(path() / name);
    write_header(file, header);
    write_table(file, rows_);
    return path() / name;
  }

  Totals totals(const UsageQuery& query, const std::string& zone = "UTC") {
    return total_usage(open_sources({save("usage.h5", {"s", 2e9, zone})}), query);
  }

  std::vector<std::pair<std::string, double>> core_hours(const UsageQuery& query,
                                                         const std::string& zone) {
    std::vector<std::pair<std::string, double>> hours;
    for (const auto& [keys, sums] : totals(query, zone).groups)
      hours.emplace_back(keys.at(0), std::round(sums.core_seconds) / 3600);
    return hours;
  }

  std::optional<std::string> zone_ = variable("TZ");
  std::vector<JobRow> rows_;
  std::vector<PriceRow> prices_;
};

TEST_F(TotalsTest, A1AJobIsDividedAtTheSitesOwnMidnight) {
  ran(sys_days{2027y / 1 / 31} + 21h, 4h);  // from 22:00 in Paris
  EXPECT_THAT(core_hours({{"month"}}, "Europe/Paris"),
              ElementsAre(Pair("2027-01", 8), Pair("2027-02", 8)));
  EXPECT_THAT(core_hours({{"month"}}, "UTC"), ElementsAre(Pair("2027-01", 12), Pair("2027-02", 4)));
  EXPECT_THAT(core_hours({{"week"}}, "Europe/Paris"),
              ElementsAre(Pair("2027-W04", 8), Pair("2027-W05", 8)));
  EXPECT_THAT(core_hours({{"day"}, "2027-02", "2027-02"}, "Europe/Paris"),
              ElementsAre(Pair("2027-02-01", 8)));
  EXPECT_THAT(core_hours({{"day"}, "2027-01-31T23:30", "2027-01-31"}, "Europe/Paris"),
              ElementsAre(Pair("2027-01-31", 2)));
  EXPECT_THAT(failure_of([&] { totals({{"day"}}, "Mars/Olympus"); }), HasSubstr("does not know"));
}

TEST_F(TotalsTest, ADayIsAsLongAsTheClocksMakeItEvenWhereMidnightIsSkipped) {
  ran(sys_days{2018y / 11 / 3} + 3h, 47h);
  EXPECT_THAT(core_hours({{"day"}}, "America/Sao_Paulo"),
              ElementsAre(Pair("2018-11-03", 96), Pair("2018-11-04", 92)));
}

TEST_F(TotalsTest, A1ARequeuedJobCountsTwiceAndLostTimeIsShownAndNotCharged) {
  const Time start = sys_days{2027y / 3 / 1};
  prices_ = {{0, 1, 10, 0, 100}, {to_seconds(start + 90min), 2, 0, 0, 0}};
  ran(start, 1h, State::NodeFail);
  ran(start + 1h, 1h, State::Requeued).attempt = 2;
  ran(start + 2h, 1h).attempt = 3;
  const Sums all = totals({{"user"}}).all;
  EXPECT_EQ(all.attempts, 3);
  EXPECT_EQ(all.core_seconds, 12 * 3600);
  EXPECT_EQ(all.lost_core_seconds, 4 * 3600);
  EXPECT_EQ(all.standard_core_seconds, 16 * 3600);
  EXPECT_DOUBLE_EQ(all.cost, (8 + 10 + 100) + 16);
  EXPECT_EQ(all.mean_wait(), 60);
  EXPECT_DOUBLE_EQ(totals({.by = {"user"}, .prices = {{0, 0.5}}}).all.cost, 8);
}

TEST_F(TotalsTest, A1EveryGroupingAndEverySplitOfTheTimeSumsToTheSame) {
  std::mt19937 random(1);
  prices_ = {{0, 1, 2, 3, 4}};
  for (int i = 0; i < 300; ++i) {
    JobRow& row = ran(sys_days{2026y / 12 / 1} + seconds{random() % 10'000'000},
                      seconds{random() % 5 == 0 ? 0 : random() % 4'000'000});
    row.user = std::to_string(random() % 5);
    row.account = std::to_string(random() % 3);
    row.cluster = std::to_string(random() % 2);
  }
  const Sums whole = totals({{"user"}}).all;
  for (const char* by :
       {"user", "account,cluster", "state,day", "week", "week,month", "month,user"}) {
    Sums sum;
    for (const auto& [from, to] : {std::pair("", "2027-01-15"), {"2027-01-16", ""}}) {
      for (const auto& [keys, sums] : totals({parse_keys(by), from, to}, "Europe/Paris").groups) {
        sum.attempts += sums.attempts;
        sum.cost += sums.cost;
      }
    }
    EXPECT_EQ(sum.attempts, 300) << by;
    EXPECT_NEAR(sum.cost / whole.cost, 1, 1e-12) << by;
  }
}

TEST_F(TotalsTest, CopiesFromOneSiteCountOnceAndOtherSitesAddUp) {
  ran(sys_days{2027y / 1 / 1}, 1h);
  const std::string january = save("january.h5", {"s", 1.8e9, "UTC"});
  ran(sys_days{2027y / 2 / 1}, 1h);
  const std::string february = save("february.h5", {"s", 1.9e9, "UTC"});
  const std::string other = save("other.h5", {"t", 1.9e9, "UTC"});
  EXPECT_EQ(
      total_usage(open_sources({february, january, february, other}), {{"user"}}).all.attempts, 4);
}

TEST_F(TotalsTest, WhatCannotBeAnsweredIsNamed) {
  EXPECT_THAT(failure_of([] { parse_keys("acount"); }), HasSubstr("the nearest is 'account'"));
  for (const char* date : {"2027-13", "2027-02-30", "last week", "08:00", "27-01"})
    EXPECT_THAT(failure_of([&] { totals({{"user"}, date}); }), HasSubstr("--from: ")) << date;
  EXPECT_THAT(failure_of([&] { totals({{"user"}, "2027-03", "2027-02"}); }),
              HasSubstr("not before"));
  ran(sys_days{2027y / 1 / 1}, 1h).end = 1e300;
  EXPECT_THAT(failure_of([&] { totals({{"day"}}); }), HasSubstr("cannot use"));
}

}  // namespace
}  // namespace braid
