// The connections that each user has to one process, and the memory that they take.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/base/units.hpp"

namespace braid {

class Holdings {
 public:
  using Id = std::uint64_t;

  struct Limits {
    std::size_t connections = 0;
    std::size_t connections_each = 0;
    Bytes bytes_each = 0;
  };

  /// For a process that may open so many descriptors. On a shared site, a user gets a quarter.
  static Limits limits_for(std::size_t descriptors, bool is_shared, Bytes bytes_each);

  explicit Holdings(Limits limits) : limits_(limits) {}

  /// False if there are too many.
  bool add(Id id, std::uint32_t user);
  void remove(Id id);

  /// The connection has just moved, and now takes so much. Returns those that must be closed to
  /// make room: its own user's, from the one that has stood still longest.
  std::vector<Id> note(Id id, Bytes bytes);

 private:
  struct Connection {
    std::uint32_t user = 0;
    Bytes bytes = 0;
    std::int64_t moved = 0;
  };

  struct Holder {
    Bytes bytes = 0;
    std::map<std::int64_t, Id> by_move;
  };

  Limits limits_;
  std::map<Id, Connection> connections_;
  std::map<std::uint32_t, Holder> holders_;
  std::int64_t moves_ = 0;
};

}  // namespace braid
