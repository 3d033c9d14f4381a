#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "local/core/stream.hpp"

namespace braid {
namespace {

/// One end of a call, with a reader that takes its time.
struct Party {
  Stream stream;
  std::string said;
  std::string heard;
  Bytes backlog = 0;
  std::deque<Packet> arriving;

  void speak(Party& other) {
    stream.set_backlog(backlog);
    if (auto packet = stream.next_packet()) other.arriving.push_back(std::move(*packet));
  }

  void listen() {
    if (arriving.empty()) return;
    const std::string_view news = stream.receive(arriving.front());
    heard += news;
    backlog += std::ssize(news);
    arriving.pop_front();
  }
};

class AnyCall : public testing::TestWithParam<int> {};

TEST_P(AnyCall, CarriesEveryByteOnceWithinItsWindowHoweverManyWorldsEnd) {
  constexpr Bytes most_at_once = 200 * kibibyte;
  std::mt19937 random(GetParam());
  std::array parties{Party{{"b", 1, Greeting{}}}, Party{{"a", 0, std::nullopt}}};
  for (int round = 0; round < 600; ++round) {
    const std::size_t turn = random() % 2;
    Party& one = parties.at(turn);
    Party& other = parties.at(1 - turn);
    if (random() % 3 > 0 && !one.stream.is_full()) {
      const std::string bytes(random() % most_at_once, static_cast<char>(round));
      one.stream.add(bytes);
      one.said += bytes;
    }
    if (random() % 2 == 0) one.listen();
    if (random() % 5 == 0) one.backlog = 0;
    one.speak(other);
    ASSERT_LE(std::ssize(one.said) - std::ssize(other.heard) + other.backlog,
              Stream::window + most_at_once);
    if (random() % 40 > 0) continue;
    for (Party& each : parties) {
      each.arriving.clear();
      each.stream.rewind();
    }
  }

  auto& [caller, callee] = parties;
  caller.stream.close();
  for (int round = 0; round < 600; ++round) {
    caller.backlog = callee.backlog = 0;
    callee.speak(caller);
    caller.speak(callee);
    caller.listen();
    callee.listen();
  }
  EXPECT_GT(caller.said.size(), 2 * Stream::window);
  EXPECT_TRUE(callee.heard == caller.said);
  EXPECT_TRUE(caller.heard == callee.said);
  EXPECT_TRUE(caller.stream.is_over() && callee.stream.is_over());
}

INSTANTIATE_TEST_SUITE_P(Seeded, AnyCall, testing::Range(0, 8));

TEST(Stream, OpensItsCallAgainOnlyForACallerThatStillWaitsToBeHeard) {
  Stream caller("b", 1, Greeting{});
  EXPECT_TRUE(caller.next_packet().value().greeting);
  EXPECT_FALSE(caller.next_packet());
  caller.rewind();
  EXPECT_TRUE(caller.next_packet().value().greeting);
  caller.close();
  caller.rewind();
  EXPECT_FALSE(caller.next_packet().value().greeting);
}

}  // namespace
}  // namespace braid
