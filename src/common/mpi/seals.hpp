// What keeps strangers out of the ranks' messages, since Open MPI's ports admit anyone.
//
// Each frame is sealed under the world's key, with its sender, its receiver and its place in their
// stream. So one that is forged, changed, repeated or sent elsewhere does not open.
#pragma once

#include <map>

#include "common/trust/digest.hpp"

namespace braid {

/// One rank's. Peers are ranks of the world, and a `line` is one of several streams to each.
class Seals {
 public:
  /// With no key, as on one machine, frames pass as they are.
  Seals(std::string key, int rank) : key_(std::move(key)), rank_(rank) {}

  std::string seal(int peer, int line, std::string_view frame) {
    if (key_.empty()) return std::string(frame);
    return braid::seal(key_, nonce(rank_, peer, line, sent_[{peer, line}]++), frame);
  }

  /// Nothing unless it is the peer's next frame, which is then still awaited.
  std::optional<std::string> open(int peer, int line, std::string_view box) {
    if (key_.empty()) return std::string(box);
    std::uint64_t& count = received_[{peer, line}];
    auto frame = unseal(key_, nonce(peer, rank_, line, count), box);
    if (frame) ++count;
    return frame;
  }

 private:
  static Nonce nonce(std::uint64_t from, std::uint64_t to, std::uint64_t line,
                     std::uint64_t count) {
    return {(from << 32U) | to, line, count};
  }

  std::string key_;
  int rank_;
  std::map<std::pair<int, int>, std::uint64_t> sent_;
  std::map<std::pair<int, int>, std::uint64_t> received_;
};

}  // namespace braid
