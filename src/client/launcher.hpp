// The mpirun command that starts a site.
#pragma once

#include "common/os/process.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

/// The root goes on this host, and then one rank on each of the site's hosts, in order. For a site
/// of several hosts, this writes their list into the run directory.
Command launcher_for(const Site& site, const std::optional<std::filesystem::path>& site_file,
                     const RunDirectory& directory);

}  // namespace braid
