// A rank that lies to a shared site's keepers. These run inside with-users, from shared_test.cpp.
#include <gmock/gmock.h>
#include <unistd.h>

#include "common/os/users.hpp"
#include "common/protocol/cluster.hpp"
#include "common/protocol/files.hpp"
#include "common/trust/call_keys.hpp"

namespace braid {
namespace {

using testing::HasSubstr;

Disguise as(const char* name) { return Disguise::bare(user_named(name).value()); }

/// A real keeper, whose rank is the test.
class LiedTo {
 public:
  explicit LiedTo(const std::string& station) : door_(shared_socket("braid-door-" + station)) {
    const Disguise rank = as("braid");
    socket_ = connect_to(shared_socket("keepers"));
    send_frame(socket_.get(), shared_socket(unguessable_name("braid-keeper")));
    receive_frame(socket_.get());
    tell(Welcome{station, door_});
    receive_frame(socket_.get());
  }
  ~LiedTo() {
    tell(Shutdown{});
    while (receive_frame(socket_.get())) {
    }
  }
  LiedTo(const LiedTo&) = delete;
  LiedTo& operator=(const LiedTo&) = delete;

  void tell(const KeeperOrder& order) { send_frame(socket_.get(), encode(order)); }
  Packet next() {
    return std::get<Packet>(decode<NodeReport>(receive_frame(socket_.get()).value()));
  }
  [[nodiscard]] const std::string& door() const { return door_; }

 private:
  std::string door_;
  Descriptor socket_;
};

class Impostor : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::remove(file_);
    const Disguise user = as("alice");
    call_.emplace(home_.door(), "away");
    genuine_ = home_.next();
  }

  std::string request(const std::string& text) {
    std::string frame;
    append_frame(frame, encode(FileRequest{AppendOutput{file_, text}}));
    return frame;
  }

  /// Passes alice's own request on, and waits until it has been carried out.
  void relay(const std::string& text) {
    call_->send(AppendOutput{file_, text});
    away_.tell(home_.next());
    while (away_.next().offset == 0) {
    }
  }

  std::string refusal_of(const Packet& packet) {
    away_.tell(packet);
    const Packet answer = away_.next();
    EXPECT_EQ(answer.end, Packet::End::Gone);
    return answer.bytes;
  }

  std::string file_ = std::filesystem::absolute("alice/written");
  LiedTo home_{"home"};
  LiedTo away_{"away"};
  std::optional<FileCall> call_;
  Packet genuine_;
};

TEST_F(Impostor, CannotOpenACallInAUsersName) {
  Packet forged = genuine_;
  forged.greeting->user = 0;
  EXPECT_THAT(refusal_of(forged), HasSubstr("no keeper vouches"));
  forged.greeting = {genuine_.greeting->callee, genuine_.greeting->user};
  EXPECT_THAT(refusal_of(forged), HasSubstr("no keeper vouches"));
  const Disguise rank = as("braid");
  add_mac(forged, vouch_for(*forged.greeting, forged.call));
  EXPECT_THAT(refusal_of(forged), HasSubstr("no keeper vouches"));
}

TEST_F(Impostor, CannotPutItsOwnBytesInACall) {
  away_.tell(genuine_);
  away_.next();
  Packet forged = genuine_;
  forged.bytes = request("forged");
  away_.tell(forged);
  relay("honest");
  EXPECT_EQ(read_file(file_, kibibyte), "honest");
}

TEST_F(Impostor, CannotPlayACallAgain) {
  away_.tell(genuine_);
  away_.next();
  relay("once");
  away_.tell(Packet{.call = genuine_.call, .end = Packet::End::Gone});
  refusal_of({});  // which is answered only once that call is forgotten
  EXPECT_THAT(refusal_of(genuine_), HasSubstr("stale or used"));
}

TEST_F(Impostor, NoOtherUserGetsAKeeper) {
  const Disguise user = as("bob");
  const Descriptor socket = connect_to(shared_socket("keepers"));
  send_frame(socket.get(), shared_socket("braid-keeper-bobs"));
  EXPECT_FALSE(receive_frame(socket.get()));
}

}  // namespace
}  // namespace braid
