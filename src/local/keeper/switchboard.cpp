#include "local/keeper/switchboard.hpp"

#include <random>

#include "common/os/socket.hpp"
#include "common/protocol/client.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Switchboard::Call& Switchboard::open(std::uint64_t id, Descriptor socket) {
  Call& call = calls_[id];
  call.socket.emplace(
      reactor_, std::move(socket), [this, id](std::string_view bytes) { hear(id, bytes); },
      [this, id, &call] {
        if (call.stream) call.stream->close();
        if (!call.stream) calls_.erase(id);
        changed_.insert(id);
      });
  call.socket->on_written([this, id] { changed_.insert(id); });
  changed_.insert(id);
  return call;
}

void Switchboard::accept(Descriptor socket) {
  static std::random_device random;
  open(std::uniform_int_distribution<std::uint64_t>()(random) << 1U, std::move(socket));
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
  } catch (const std::exception&) {
    calls_.erase(id);
  }
}

void Switchboard::dial(std::uint64_t id, Call& call) {
  std::string_view rest = call.dial;
  const auto frame = take_frame(rest, max_request_size);
  if (!frame) return;
  auto [station, callee] = decode<Dial>(*frame);
  call.ends_with_the_world = std::holds_alternative<ToRoot>(callee);
  call.stream.emplace(station.empty() ? station_ : station, id ^ 1U, std::move(callee));
  call.stream->add(rest);
  call.dial = {};
  if (call.ends_with_the_world && !on_line_) {
    call.socket->write(call.stream->receive(rejection_of({.callee = ToRoot{}}, between_worlds)));
  }
}

void Switchboard::receive(const Packet& packet) {
  if (!calls_.contains(packet.call)) {
    if (packet.end == Packet::End::Gone) return;
    Descriptor socket;
    std::string refusal;
    try {
      if (packet.callee) socket = connect_(*packet.callee);
    } catch (const std::exception& error) {
      refusal = error.what();
    }
    if (!socket) {
      outbox_.push_back(rejection_of(packet, refusal));
      return;
    }
    Call& call = open(packet.call, std::move(socket));
    call.ends_with_the_world = std::holds_alternative<ToRoot>(*packet.callee);
    call.stream.emplace(packet.from, packet.call ^ 1U, std::nullopt).add(frame_header(""));
  }
  Call& call = calls_.at(packet.call);
  if (!call.stream) return;
  if (const auto news = call.stream->receive(packet); !news.empty()) call.socket->write(news);
  changed_.insert(packet.call);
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
    if (call.ends_with_the_world) call.stream->abandon();
    changed_.insert(id);
  }
}

void Switchboard::attend(std::uint64_t id) {
  const auto found = calls_.find(id);
  if (found == calls_.end() || !found->second.stream) return;
  Pipe& socket = *found->second.socket;
  Stream& stream = *found->second.stream;
  stream.set_backlog(socket.unwritten());
  socket.pause(stream.is_full());
  if (on_line_ || stream.peer() == station_) {
    if (auto packet = stream.next_packet()) {
      packet->from = station_;
      outbox_.push_back(std::move(*packet));
    }
  }
  if (stream.is_over()) calls_.erase(found);
}

std::vector<Packet> Switchboard::take_packets() {
  std::vector<Packet> outgoing;
  while (!changed_.empty() || !outbox_.empty()) {
    for (const std::uint64_t id : std::exchange(changed_, {})) attend(id);
    for (Packet& packet : std::exchange(outbox_, {})) {
      if (packet.to == station_) {
        receive(packet);
      } else {
        outgoing.push_back(std::move(packet));
      }
    }
  }
  return outgoing;
}

}  // namespace braid
