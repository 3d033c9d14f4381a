// What a node has and a job holds.
#pragma once

#include <algorithm>
#include <array>
#include <boost/describe/class.hpp>
#include <compare>
#include <string>

#include "common/base/units.hpp"

namespace braid {

struct Resources {
  std::int64_t cores = 0;
  Bytes memory = 0;
  Bytes scratch = 0;
  std::int64_t gpus = 0;

  /// An order for containers. `within` tells whether one amount fits in another.
  auto operator<=>(const Resources&) const = default;
};

BOOST_DESCRIBE_STRUCT(Resources, (), (cores, memory, scratch, gpus))

inline constexpr std::int64_t no_bound = INT64_MAX;
inline constexpr Resources unbounded{no_bound, no_bound, no_bound, no_bound};

struct ResourceKind {
  std::string_view name;
  std::int64_t Resources::* amount;
  bool in_bytes;
};

inline constexpr std::array<ResourceKind, 4> resource_kinds{{
    {"cores", &Resources::cores, false},
    {"memory", &Resources::memory, true},
    {"scratch", &Resources::scratch, true},
    {"gpus", &Resources::gpus, false},
}};

inline Resources& operator+=(Resources& total, const Resources& more) {
  for (const auto& kind : resource_kinds) total.*kind.amount += more.*kind.amount;
  return total;
}

inline Resources& operator-=(Resources& total, const Resources& less) {
  for (const auto& kind : resource_kinds) total.*kind.amount -= less.*kind.amount;
  return total;
}

inline Resources operator+(Resources a, const Resources& b) { return a += b; }
inline Resources operator-(Resources a, const Resources& b) { return a -= b; }

inline Resources operator*(Resources amount, std::int64_t times) {
  for (const auto& kind : resource_kinds) amount.*kind.amount *= times;
  return amount;
}

/// The smaller amount of each resource.
inline Resources least_of(Resources a, const Resources& b) {
  for (const auto& kind : resource_kinds) a.*kind.amount = std::min(a.*kind.amount, b.*kind.amount);
  return a;
}

inline bool within(const Resources& need, const Resources& room) {
  return std::ranges::all_of(resource_kinds, [&](const ResourceKind& kind) {
    return need.*kind.amount <= room.*kind.amount;
  });
}

/// "4 cores", "16G of memory".
std::string describe(const ResourceKind& kind, std::int64_t amount);

}  // namespace braid
