#include "local/core/stream.hpp"

namespace braid {

std::string_view Stream::receive(const Packet& packet) {
  greeting_.reset();
  peer_took_ = std::clamp(packet.taken, peer_took_, added());
  sent_ = std::max(sent_, peer_took_);
  if (peer_took_ - kept_from_ > std::ssize(untaken_) / 2) {
    untaken_.erase(0, peer_took_ - std::exchange(kept_from_, peer_took_));
  }

  const bool follows = packet.offset >= 0 && packet.offset <= received_;
  if (follows || packet.end == Packet::End::Gone) peer_end_ = std::max(peer_end_, packet.end);
  if (!follows) return {};
  const auto known = std::min<std::size_t>(received_ - packet.offset, packet.bytes.size());
  const std::string_view news = std::string_view(packet.bytes).substr(known);
  received_ += std::ssize(news);
  return news;
}

void Stream::rewind() {
  // The callee may have done its work and forgotten the call. It must not be opened again for a
  // caller that has left.
  if (closed_ && has_spoken_) greeting_.reset();
  sent_ = peer_took_;
  has_spoken_ = false;
  told_of_close_ = false;
}

std::optional<Packet> Stream::next_packet() {
  if (peer_end_ == Packet::End::Gone) return std::nullopt;
  Packet packet{.to = peer_, .call = call_, .offset = sent_, .taken = taken_};
  if (is_over()) {
    packet.end = Packet::End::Gone;
    return packet;
  }
  if (has_spoken_ && sent_ == added() && closed_ == told_of_close_ &&
      taken_ - told_taken_ < window / 4) {
    return std::nullopt;
  }
  if (!std::exchange(has_spoken_, true)) packet.greeting = greeting_;
  packet.bytes = untaken_.substr(sent_ - kept_from_);
  packet.end = closed_ ? Packet::End::Closed : Packet::End::Open;
  sent_ = added();
  told_of_close_ = closed_;
  told_taken_ = taken_;
  return packet;
}

}  // namespace braid
