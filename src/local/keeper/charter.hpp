// What a shared site's keeper is told by its own host. It runs as root, and believes no rank.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace braid {

struct Charter {
  uid_t ranks_user = 0;
  std::filesystem::path site_file;  ///< The only source of hooks.
  std::filesystem::path state;      ///< A folder of root's.
};

}  // namespace braid
