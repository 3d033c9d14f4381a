#include "common/base/text.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/client.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/serialization.hpp"
#include "support/scratch_folder.hpp"

namespace braid {
namespace {

SubmitJob sample_request() {
  return {
      {.spec = {.name = "n",
                .request = {.tasks = 3, .memory = 5, .exclusive = true, .time_limit = Duration{7}},
                .command = {"a", ""}},
       .environment = std::string("A=1\0B=\xFF\0", 8)}};
}

TEST(Codec, CarriesEveryKindOfField) {
  SubmitJob sent = sample_request();
  sent.submission.script.assign(200'000, 'x');
  const Submission received =
      std::get<SubmitJob>(decode<Asked>(encode(Asked{"t", sent})).request).submission;
  EXPECT_EQ(received.spec.request, sent.submission.spec.request);
  EXPECT_EQ(received.spec.command, sent.submission.spec.command);
  EXPECT_EQ(received.script, sent.submission.script);
  EXPECT_EQ(received.environment, sent.submission.environment);
}

TEST(Codec, RefusesAMessageOfTheWrongLength) {
  const std::string whole = encode(Asked{"t", sample_request()});
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_ANY_THROW(decode<Asked>(whole.substr(0, size)));
  EXPECT_ANY_THROW(decode<Asked>(whole + "x"));
  EXPECT_ANY_THROW(decode<Asked>(std::string("\0\0\0\0\0\xFF\xFF\xFF\xFF", 9)));
}

struct Earlier {
  struct Part {
    int count = 0;
  };
  std::vector<Part> parts;
  std::variant<int> choice;
};

struct LaterPart {
  int count = 0;
  std::string added = "usual";
};

struct Later {
  using Part = LaterPart;
  std::vector<Part> parts;
  std::variant<int, Part> choice;
  std::optional<Part> added;
};

TEST(Codec, CarriesMessagesBetweenVersionsThatAddOnlyAtTheEnds) {
  const auto newer = decode<Later>(encode(Earlier{{{1}, {2}}, 3}));
  EXPECT_EQ(newer.parts.at(1).count, 2);
  EXPECT_EQ(newer.parts.at(1).added, "usual");
  EXPECT_EQ(std::get<int>(newer.choice), 3);
  const auto older = decode<Earlier>(encode(Later{{{1, "a"}, {2, "b"}}, 3, Later::Part{}}));
  EXPECT_EQ(older.parts.at(1).count, 2);
  EXPECT_EQ(std::get<int>(older.choice), 3);

  EXPECT_TRUE(dialects_agree(layout_of<Earlier>(), layout_of<Later>()));
  EXPECT_TRUE(dialects_agree(layout_of<Later>(), layout_of<Earlier>()));
  EXPECT_FALSE(dialects_agree(layout_of<Earlier>(), layout_of<Later::Part>()));
  EXPECT_FALSE(dialects_agree(layout_of<Earlier>(), "braid"));
}

/// If this fails, an upgrade could no longer keep running jobs: add at the end instead.
TEST(Codec, ThisBuildCanAdoptTheFirstReleasesKeepers) {
  const std::string first = read_file(SOURCE_DIR "/tests/common/keeper_dialect.txt", mebibyte);
  EXPECT_TRUE(dialects_agree(trim(first), keeper_dialect())) << keeper_dialect();
}

TEST(Frames, AreTakenOnlyWhenWhole) {
  std::string bytes;
  append_frame(bytes, "one");
  append_frame(bytes, "three");
  std::string_view stream(bytes.data(), bytes.size() - 1);
  EXPECT_EQ(take_frame(stream, 5), "one");
  EXPECT_EQ(take_frame(stream, 5), std::nullopt);
  EXPECT_THROW(take_frame(stream, 4), Failure);
}

}  // namespace
}  // namespace braid
