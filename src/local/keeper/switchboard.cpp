#include "local/keeper/switchboard.hpp"

#include <unistd.h>

#include <random>

#include "common/base/failure.hpp"
#include "common/protocol/client.hpp"
#include "common/protocol/codec.hpp"
#include "common/trust/call_keys.hpp"

namespace braid {
namespace {

constexpr std::string_view too_many_calls = "you have too many calls open there; try again";

/// A station says that a call cannot go through with no key. That may end it, and give a caller the
/// reason, but can put nothing else in its stream.
Packet as_hang_up(const Packet& packet, bool awaits_answer) {
  Packet hang_up{.call = packet.call, .end = Packet::End::Gone};
  if (awaits_answer && packet.bytes.size() > sizeof(FrameSize))
    append_frame(hang_up.bytes, std::string_view(packet.bytes).substr(sizeof(FrameSize)));
  return hang_up;
}

}  // namespace

Switchboard::Switchboard(Reactor& reactor, bool is_shared, Connect connect)
    : reactor_(reactor),
      is_shared_(is_shared),
      connect_(std::move(connect)),
      holdings_(Holdings::limits_for(raise_descriptor_limit(), is_shared, gibibyte)) {}

Switchboard::Call& Switchboard::open(std::uint64_t id, Descriptor socket, uid_t user) {
  Call& call = calls_[id];
  call.user = user;
  call.socket.emplace(
      reactor_, std::move(socket), [this, id](std::string_view bytes) { hear(id, bytes); },
      [this, id, &call] {
        call.stream ? call.stream->close() : close(id);
        changed_.insert(id);
      });
  call.socket->on_written([this, id] { changed_.insert(id); });
  changed_.insert(id);
  return call;
}

void Switchboard::close(std::uint64_t id) {
  calls_.erase(id);
  holdings_.remove(id);
}

void Switchboard::accept(Descriptor socket) {
  static std::random_device random;
  const std::uint64_t id = std::uniform_int_distribution<std::uint64_t>()(random) << 1U;
  const uid_t user = peer_user(socket.get());
  if (holdings_.add(id, user)) {
    open(id, std::move(socket), user);
  } else {
    send_frame(socket.get(), too_many_calls);
  }
}

void Switchboard::hear(std::uint64_t id, std::string_view bytes) {
  Call& call = calls_.at(id);
  changed_.insert(id);
  if (call.stream) {
    call.stream->add(bytes);
    call.socket->pause(call.stream->is_full());
    return;
  }
  // A caller must not be able to end its keeper, whatever it sends.
  try {
    call.dial.append(bytes);
    dial(id, call);
  } catch (const std::exception& error) {
    call.stream.emplace("", id ^ 1U, std::nullopt);
    call.socket->write(call.stream->receive(rejection_of({.greeting = Greeting{}}, error.what())));
  }
}

void Switchboard::dial(std::uint64_t id, Call& call) {
  std::string_view rest = call.dial;
  const auto frame = take_frame(rest, max_request_size);
  if (!frame) return;
  const auto [station, callee] = decode<Dial>(*frame);
  call.ends_with_the_world = std::holds_alternative<ToRoot>(callee);
  if (call.ends_with_the_world && !on_line_) fail("{}", between_worlds);
  call.is_local = station.empty() || station == station_;
  Greeting greeting{encode(callee), call.user};
  if (is_shared_ && !call.is_local) call.key = vouch_for(greeting, id ^ 1U);
  call.stream.emplace(station, id ^ 1U, std::move(greeting)).add(rest);
  std::string().swap(call.dial);
}

void Switchboard::receive(const Packet& packet) { deliver(packet, false); }

void Switchboard::answer(const Packet& packet, bool is_local) {
  const Greeting& greeting = *packet.greeting;
  const std::string key = is_shared_ && !is_local ? key_of(greeting, packet.call) : "";
  const uid_t user = is_shared_ ? greeting.user : ::geteuid();
  if (!holdings_.add(packet.call, user)) fail("{}", too_many_calls);
  auto callee = decode<Callee>(greeting.callee);
  const bool ends_with_the_world = std::holds_alternative<ToRoot>(callee);
  Call& call = open(packet.call, connect_(std::move(callee), user), user);
  call.is_local = is_local;
  call.key = key;
  call.ends_with_the_world = ends_with_the_world;
  call.stream.emplace(packet.from, packet.call ^ 1U, std::nullopt).add(frame_header(""));
}

void Switchboard::deliver(const Packet& packet, bool is_local) {
  if (!calls_.contains(packet.call)) {
    if (packet.end == Packet::End::Gone) return;
    try {
      if (!packet.greeting) fail("the call is over");
      answer(packet, is_local);
    } catch (const std::exception& error) {
      close(packet.call);
      post(rejection_of(packet, error.what()), is_local);
      return;
    }
  }
  Call& call = calls_.at(packet.call);
  if (!call.stream || call.is_local != is_local) return;
  const auto take = [&](const Packet& genuine) {
    if (const auto news = call.stream->receive(genuine); !news.empty()) call.socket->write(news);
    changed_.insert(packet.call);
  };
  if (!is_shared_ || is_local || has_mac(packet, call.key)) {
    take(packet);
  } else if (packet.end == Packet::End::Gone) {
    take(as_hang_up(packet, call.stream->awaits_answer()));
  }
}

void Switchboard::go_on_line(std::string station) {
  station_ = std::move(station);
  on_line_ = true;
  for (auto& [id, call] : calls_) {
    if (call.stream) call.stream->rewind();
    changed_.insert(id);
  }
}

void Switchboard::go_off_line() {
  on_line_ = false;
  for (auto& [id, call] : calls_) {
    if (call.ends_with_the_world && call.stream) call.stream->abandon();
    changed_.insert(id);
  }
}

void Switchboard::attend(std::uint64_t id) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  Call& call = found->second;
  const Bytes held = call.socket->held() + (call.stream ? call.stream->held() : 0);
  for (const std::uint64_t stuck : holdings_.note(id, held + std::ssize(call.dial))) {
    const Call& evicted = calls_.at(stuck);
    if (evicted.stream)
      post(rejection_of({.to = station_, .from = evicted.stream->peer(), .call = stuck}, ""),
           evicted.is_local);
    calls_.erase(stuck);
  }
  if (!call.stream) return;
  Stream& stream = *call.stream;
  stream.set_backlog(call.socket->unwritten());
  call.socket->pause(stream.is_full());
  if (auto packet = on_line_ || call.is_local ? stream.next_packet() : std::nullopt) {
    packet->from = station_;
    if (!call.key.empty()) add_mac(*packet, call.key);
    post(std::move(*packet), call.is_local);
  }
  if (stream.is_over()) close(id);
}

void Switchboard::post(Packet packet, bool is_local) {
  (is_local ? local_ : outgoing_).push_back(std::move(packet));
}

std::vector<Packet> Switchboard::take_packets() {
  while (!changed_.empty() || !local_.empty()) {
    for (const std::uint64_t id : std::exchange(changed_, {})) attend(id);
    for (const Packet& packet : std::exchange(local_, {})) deliver(packet, true);
  }
  return std::exchange(outgoing_, {});
}

}  // namespace braid
