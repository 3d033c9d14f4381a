#include "common/base/text.hpp"

#include "common/base/table.hpp"
#include "common/base/units.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Duration, ReadsSlurmsFormsAndSuffixes) {
  const std::map<std::string, Duration> cases{
      {"30", 30min}, {"2:30", 150s},      {"1:02:03", 3723s},
      {"2-3", 51h},  {"1-0:30", 1470min}, {"1-00:00:05", 24h + 5s},
      {"90s", 90s},  {"1.5H", 90min},     {"1h 30m", 90min},
      {"7d", 168h},  {" 0.25s ", 250ms}};
  for (const auto& [text, span] : cases) EXPECT_EQ(parse_duration(text), span) << text;
  for (const auto* none : {"0", "UNLIMITED", "infinite", "0:00:00"})
    EXPECT_EQ(parse_duration(none), std::nullopt) << none;
}

TEST(Duration, RefusesWhatItWouldHaveToGuess) {
  for (const auto* text :
       {"", "soon", "1:2:3:4", "-5", "1.5", "1h30", "5x", "1-", "1,5h", "1e3s"}) {
    EXPECT_THAT(failure_of([&] { parse_duration(text); }), HasSubstr("is not a time")) << text;
  }
  EXPECT_THAT(failure_of([] { parse_duration("99999999d"); }), HasSubstr("over ten years"));
}

TEST(Duration, IsShownAsSlurmShowsIt) {
  EXPECT_EQ(format_duration(59s), "0:59");
  EXPECT_EQ(format_duration(3723s), "1:02:03");
  EXPECT_EQ(format_duration(49h), "2-01:00:00");
}

TEST(Size, ReadsEverySpellingInPowersOf1024) {
  for (const auto* text : {"1536", "1536M", "1.5G", "1.5gb", "1.5 GiB", "1572864k"}) {
    EXPECT_EQ(parse_size(text), 1536 * mebibyte) << text;
  }
  for (const auto* text : {"", "G", "-1G", "1,5G", "4X", "4GBB", "1e3"}) {
    EXPECT_THAT(failure_of([&] { parse_size(text); }), HasSubstr("is not a size")) << text;
  }
  EXPECT_THAT(failure_of([] { parse_size("99999999999T"); }), HasSubstr("over 1P"));
}

TEST(Size, IsNeverShownLargerThanItIs) {
  EXPECT_EQ(format_size(16 * gibibyte), "16G");
  EXPECT_EQ(format_size((16 * gibibyte) - 1), "15.9G");
}

TEST(PlainText, IsTheSameHoweverTheFileWasSaved) {
  for (const auto* saved : {"a\nb\n", "a\r\nb\r\n", "\uFEFFa\r\nb\n", "a\rb\r", "a\r\r\nb\r\r\n"}) {
    EXPECT_EQ(plain_text(saved), "a\nb\n");
  }
  EXPECT_EQ(plain_text("tr -d '\r'\n"), "tr -d '\r'\n");
  EXPECT_THAT(failure_of([] { plain_text(std::string("\xFF\xFE#\0", 4)); }), HasSubstr("UTF-16"));
}

TEST(Table, AlignsByCharactersAndSpellsOutControls) {
  Table table({"NAME", ">N"});
  table.add({"é\x1b\xC2\x9B", "1"});
  table.add({"", "100"});
  EXPECT_EQ(table.text(),
            "NAME           N\n"
            "é\\x1b\\u009b    1\n"
            "-            100\n");
}

TEST(Nearest, PrefersTheWordThatWasMeant) {
  const std::vector<std::string> keys{"name", "hosts", "hostfile", "memory", "cores"};
  EXPECT_EQ(nearest("mem", keys), "memory");
  EXPECT_EQ(nearest("Coers", keys), "cores");
  EXPECT_EQ(nearest("theory", {"thermo", "physics/theory"}), "physics/theory");
}

}  // namespace
}  // namespace braid
