#include "common/base/text.hpp"
#include "common/hpl/input.hpp"
#include "common/hpl/result.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

HplInput several_problems() {
  HplInput input = sized_for({.cores = 4, .memory = gibibyte});
  input.sizes = {1000, 3000};
  input.grids = {{2, 2}, {1, 6}};
  input.tuning.front() = {0, 1, 2};
  return input;
}

TEST(HplInput, TheShippedFilesParse) {
  EXPECT_EQ(read_hpl_input(SOURCE_DIR "/hpl-configs/quick.dat").ranks(), 1);
  const HplInput full = read_hpl_input(SOURCE_DIR "/hpl-configs/full.dat");
  EXPECT_EQ(full.ranks(), 4);
  EXPECT_LE(full.memory(), 4 * gibibyte);
}

TEST(HplInput, ReadsBackWhatItWrites) {
  EXPECT_EQ(parse_hpl_input(text_of(several_problems())), several_problems());
  EXPECT_EQ(several_problems().ranks(), 6);
}

TEST(HplInput, IsTheSameHoweverItWasSaved) {
  const auto lines = split(text_of(several_problems()), '\n');
  ScratchFolder folder;
  for (const std::string& saved :
       {join(lines, "\r\n"), "\n\n" + join(lines, "\n\n"), "\xEF\xBB\xBF" + join(lines, " \n\t"),
        "\n\n" + join({lines.begin() + 2, lines.end()}, "\n")}) {
    EXPECT_EQ(read_hpl_input(folder.write("HPL.dat", saved)), several_problems());
  }
}

TEST(HplInput, NamesTheLineThatIsWrong) {
  const auto error_with = [](std::size_t line, const std::string& text) {
    auto lines = split(text_of(several_problems()), '\n');
    lines[line - 1] = text;
    return failure_of([&] { parse_hpl_input(join(lines, "\n")); });
  };
  EXPECT_THAT(error_with(6, "1000 Ns"), HasSubstr("line 6 (Ns): 'Ns' is not a whole number"));
  EXPECT_THAT(error_with(6, "10,000 20,000"), HasSubstr("line 6 (Ns): '10,000'"));
  EXPECT_THAT(error_with(11, "2"), HasSubstr("line 11 (Ps): expected 2 values"));
  EXPECT_THAT(error_with(13, "16,0"), HasSubstr("line 13 (threshold)"));
  EXPECT_THAT(failure_of([] { parse_hpl_input("a\nb\nc\n6\n1\n100\n"); }),
              HasSubstr("ends before its number of NBs"));
  EXPECT_THAT(failure_of([] { parse_hpl_input(""); }), HasSubstr("line 4"));
}

TEST(HplInput, ASizedProblemIsTheLargestThatFits) {
  for (const std::int64_t cores : {1, 2, 7, 12, 128}) {
    HplInput input = sized_for({cores, cores * 1500 * mebibyte});
    EXPECT_EQ(input.ranks(), cores);
    EXPECT_LE(input.grids[0].p, input.grids[0].q);
    EXPECT_LE(input.memory(), cores * 1500 * mebibyte);
    input.sizes[0] += input.block_sizes[0];
    EXPECT_GT(input.memory(), cores * 1500 * mebibyte);
  }
}

TEST(HplOutput, GivesEachRunWithItsCheck) {
  const auto results = parse_hpl_output(
      "T/V  N  NB  P  Q  Time  Gflops\n"
      "WR11C2R4  4000  192  1  2  0.58  7.314e+01\n"
      "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=  0.0026458 ...... PASSED\n"
      "WC00L2L2  500  64  2  2  0.01  8.000e+00\n"
      "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=  4.2e+07 ...... FAILED\n"
      "||Ax-b||_oo  . . . . . . . . =  0.5\n");
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results[0], testing::FieldsAre(4000, 192, 1, 2, 2, 73.14, 0.0026458, true, ""));
  EXPECT_THAT(results[1], testing::FieldsAre(500, 64, 2, 2, 4, 8, 4.2e7, false, ""));
}

}  // namespace
}  // namespace braid
