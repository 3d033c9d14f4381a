// What a site's supervisor and its root say to each other, and what it tells `braid up`.
#pragma once

#include <variant>

#include "common/protocol/replies.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// The first thing that a root hears. A relaunch gets the site as it was last loaded, whatever has
/// become of its file.
struct Brief {
  Site site;
  Absences absent;
  int supervisor = 0;  ///< Its process.
  bool is_first = false;
  bool take_over = false;
};

/// Stop, and leave the jobs running.
struct StandDown {};

/// These hosts do not answer, or cannot be used. The root exits after saying so.
struct Unusable {
  std::vector<std::pair<int, std::string>> ranks;  ///< Each with the reason.
};

/// The root is serving. It says so again with each heartbeat.
struct Serving {};

struct Reloaded {
  Site site;
  bool needs_new_world = false;  ///< If so, the root exits.
};

/// The site was stopped on purpose.
struct Finished {};

using SupervisorOrder = std::variant<Brief, StandDown>;
using RootNews = std::variant<Serving, Unusable, Reloaded, Refusal, Finished>;

inline constexpr Bytes max_site_frame = 256 * mebibyte;

}  // namespace braid
