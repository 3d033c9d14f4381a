#include "global/usage/segments.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

std::string segment_at(double time) {
  Hdf5File file = Hdf5File::create_in_memory();
  stamp_format(file);
  write_table(file, std::vector{SampleRow{.time = time, .node = "n"}});
  return file.image();
}

class SegmentsTest : public testing::Test, public ScratchFolder {
 protected:
  std::vector<double> times() {
    Hdf5File file = Hdf5File::create_in_memory();
    damaged_ = Segments(path()).copy_into(file);
    std::vector<double> found;
    read_table<SampleRow>(file, [&](const SampleRow& row) { found.push_back(row.time); });
    return found;
  }

  std::vector<std::string> damaged_;
};

TEST_F(SegmentsTest, MergingKeepsEveryRowOnceEvenIfItWasCutShort) {
  Segments segments(path());
  std::vector<double> added;
  while (added.size() < 70)
    segments.add(segment_at(added.emplace_back(static_cast<double>(added.size()))));
  EXPECT_EQ(std::distance(fs::directory_iterator(path()), {}), 2 + 6);
  write("40-40.h5", segment_at(39));  // merged, but not yet removed
  write("71-71.h5.draft", "half");
  EXPECT_EQ(times(), added);
  EXPECT_TRUE(damaged_.empty());
}

TEST_F(SegmentsTest, OldSamplesAreThinnedAndRecentOnesAreNot) {
  // The last of 32 merged segments is about to be finished.
  for (int first = 1; first < 993; first += 32) {
    std::vector<SampleRow> rows;
    for (int minute = first - 1; minute < first + 31; ++minute)
      rows.push_back({.time = 60.0 * minute});
    Hdf5File file = Hdf5File::create(path() / fmt::format("{}-{}.h5", first, first + 31));
    stamp_format(file);
    write_table(file, rows);
  }
  Segments segments(path());
  for (int minute = 992; minute < 1027; ++minute) segments.add(segment_at(60.0 * minute));
  std::vector<double> kept;
  for (int minute = 0; minute < 1027; ++minute) {
    if (minute % 10 == 0 || minute >= 1024) kept.push_back(60.0 * minute);
  }
  EXPECT_EQ(times(), kept);
  EXPECT_TRUE(damaged_.empty());
}

TEST_F(SegmentsTest, ADamagedSegmentIsNamedAndKept) {
  Segments segments(path());
  for (int i = 0; i < 40; ++i) {
    segments.add(segment_at(i));
    if (i == 1) write("2-2.h5", segment_at(1).substr(0, 900));
  }
  EXPECT_EQ(times().size(), 39);
  EXPECT_THAT(damaged_, testing::ElementsAre(testing::HasSubstr("2-2.h5")));
  EXPECT_TRUE(has("2-2.h5"));
}

TEST(Table, ALongerTextInALaterBatchCutsNothingOff) {
  std::vector<ShareRow> rows(Hdf5File::batch_rows + 10, {.account = "12345678"});
  rows.back().account = "département/" + std::string(100, 'x');
  Hdf5File file = Hdf5File::create_in_memory();
  write_table(file, rows);
  std::size_t count = 0;
  read_table<ShareRow>(
      file, [&](const ShareRow& row) { EXPECT_EQ(row.account, rows.at(count++).account); });
  EXPECT_EQ(count, rows.size());
}

}  // namespace
}  // namespace braid
