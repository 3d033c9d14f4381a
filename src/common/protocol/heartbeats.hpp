// Who has fallen silent. It counts beats, not time, so a sender that stalls blames no one.
#pragma once

#include "common/protocol/cluster.hpp"

namespace braid {

class Heartbeats {
 public:
  explicit Heartbeats(std::size_t parties) : answered_(parties) {}

  void note(std::size_t party, std::int64_t beat) {
    answered_.at(party) = std::max(answered_.at(party), beat);
  }

  [[nodiscard]] bool is_silent(std::size_t party, std::int64_t beat) const {
    return beat - answered_.at(party) > Beat::most_missed;
  }

 private:
  std::vector<std::int64_t> answered_;
};

}  // namespace braid
