#include "common/base/holdings.hpp"

#include <algorithm>
#include <utility>

namespace braid {

Holdings::Limits Holdings::limits_for(std::size_t descriptors, bool is_shared, Bytes bytes_each) {
  const std::size_t all = descriptors - std::min<std::size_t>(descriptors / 8, 1024);
  return {all, is_shared ? all / 4 : all, bytes_each};
}

bool Holdings::add(Id id, std::uint32_t user) {
  Holder& holder = holders_[user];
  if (connections_.size() >= limits_.connections ||
      holder.by_move.size() >= limits_.connections_each)
    return false;
  connections_[id] = {user, 0, ++moves_};
  holder.by_move[moves_] = id;
  return true;
}

void Holdings::remove(Id id) {
  const auto gone = connections_.extract(id);
  if (!gone) return;
  Holder& holder = holders_.at(gone.mapped().user);
  holder.bytes -= gone.mapped().bytes;
  holder.by_move.erase(gone.mapped().moved);
}

std::vector<Holdings::Id> Holdings::note(Id id, Bytes bytes) {
  Connection& connection = connections_.at(id);
  Holder& holder = holders_.at(connection.user);
  holder.bytes += bytes - std::exchange(connection.bytes, bytes);
  holder.by_move.erase(std::exchange(connection.moved, ++moves_));
  holder.by_move[moves_] = id;

  std::vector<Id> evicted;
  while (holder.bytes > limits_.bytes_each && holder.by_move.size() > 1)
    remove(evicted.emplace_back(holder.by_move.begin()->second));
  return evicted;
}

}  // namespace braid
