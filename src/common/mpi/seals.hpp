// What keeps strangers out of the ranks' messages, since Open MPI's ports admit anyone.
//
// Each frame is sealed under the world's key, with its sender, its receiver and its place in their
// stream. So one that is forged, changed, repeated or sent elsewhere does not open.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace braid {

/// How much longer a sealed frame is.
inline constexpr std::size_t seal_size = 16;

/// One rank's. Peers are ranks of the world, and a `line` is one of several streams to each.
class Seals {
 public:
  /// The key is 32 bytes. With none, as on one machine, frames pass as they are.
  Seals(std::string key, int rank) : key_(std::move(key)), rank_(rank) {}

  std::string seal(int peer, int line, std::string_view frame);

  /// Nothing unless it is the peer's next frame, which is then still awaited.
  std::optional<std::string> open(int peer, int line, std::string_view box);

 private:
  std::string key_;
  int rank_;
  std::map<std::pair<int, int>, std::uint64_t> sent_;
  std::map<std::pair<int, int>, std::uint64_t> received_;
};

}  // namespace braid
