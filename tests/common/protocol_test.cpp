#include "common/os/socket.hpp"
#include "common/protocol/client.hpp"
#include "common/protocol/codec.hpp"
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
