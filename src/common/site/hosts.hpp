// Host names, and lists of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/units.hpp"

namespace braid {

inline constexpr std::size_t max_nodes = 100'000;

/// Expands "node[01-16]", "rack[1-2]n[1,3]" or "a,b".
std::vector<std::string> expand_hosts(std::string_view pattern);

struct HostConfig {
  std::string name;
  int slots = 0;       ///< The cores that a host file gives it; zero for none.
  int most_cores = 0;  ///< What an enclosing allocation grants; zero for no bound.
  Bytes most_memory = 0;

  bool operator==(const HostConfig&) const = default;
};

/// The hosts in an Open MPI host file, each once, as Open MPI reads them.
std::vector<HostConfig> parse_host_file(std::string_view text);

/// What MPI calls the node at this place in a job's list, since a node's own name may be any text.
std::string host_alias(const std::string& node, std::size_t place);

bool is_localhost(std::string_view host);

/// Whether two names agree, in any letter case, and ignoring a domain that only one of them has.
bool same_host(std::string_view a, std::string_view b);

/// Whether `name` is made of letters, digits and `._-`, and does not look like an option.
bool is_plain_name(std::string_view name);

}  // namespace braid
