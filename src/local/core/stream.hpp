// One end of a call: what it has sent that the other has yet to pass on, and what it has received.
//
// Packets arrive in order within one world. When a world ends any may be lost, so both ends rewind.
#pragma once

#include "common/protocol/calls.hpp"

namespace braid {

class Stream {
 public:
  /// The most that is in flight, and so the most that any process on the way holds for it.
  static constexpr Bytes window = mebibyte;

  /// `call` is the other end's number. The caller's end has the `greeting`.
  Stream(std::string peer, std::uint64_t call, std::optional<Greeting> greeting)
      : peer_(std::move(peer)), call_(call), greeting_(std::move(greeting)) {}

  void add(std::string_view bytes) { untaken_.append(bytes); }
  void close() { closed_ = true; }
  [[nodiscard]] bool is_full() const { return added() - peer_took_ >= window; }

  /// The bytes in it that are new.
  std::string_view receive(const Packet& packet);

  /// How much of what was received has yet to be passed on.
  void set_backlog(Bytes backlog) { taken_ = received_ - backlog; }

  void rewind();

  /// Gives the other end up.
  void abandon() { peer_end_ = Packet::End::Gone; }

  /// Nothing if there is no news. Its `from` is left to be set.
  std::optional<Packet> next_packet();

  /// Whether it can be forgotten, after its last packet.
  [[nodiscard]] bool is_over() const {
    return peer_end_ != Packet::End::Open && taken_ == received_;
  }

  [[nodiscard]] bool awaits_answer() const { return greeting_.has_value(); }
  [[nodiscard]] Bytes held() const { return static_cast<Bytes>(untaken_.capacity()); }
  [[nodiscard]] const std::string& peer() const { return peer_; }

 private:
  [[nodiscard]] Bytes added() const { return kept_from_ + std::ssize(untaken_); }

  std::string peer_;
  std::uint64_t call_;
  std::optional<Greeting> greeting_;  ///< Until the other end has been heard from.

  std::string untaken_;
  Bytes kept_from_ = 0;
  Bytes peer_took_ = 0;
  Bytes sent_ = 0;
  bool closed_ = false;
  bool has_spoken_ = false;
  bool told_of_close_ = false;

  Bytes received_ = 0;
  Bytes taken_ = 0;
  Bytes told_taken_ = 0;
  Packet::End peer_end_ = Packet::End::Open;
};

}  // namespace braid
