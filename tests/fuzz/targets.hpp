// What the fuzzer feeds. Each target may throw a `Failure`; anything else that goes wrong is a
// fault.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace braid {

struct FuzzTarget {
  void (*feed)(std::string_view bytes);
  std::vector<std::string> seeds;  ///< Good inputs, to begin from.
};

using FuzzTargets = std::map<std::string, FuzzTarget>;

FuzzTargets parser_targets();
FuzzTargets protocol_targets();

inline FuzzTargets all_targets() {
  FuzzTargets targets = parser_targets();
  targets.merge(protocol_targets());
  return targets;
}

}  // namespace braid
