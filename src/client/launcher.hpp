// The mpirun command that starts a site.
#pragma once

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

/// The root goes on this host, then one rank on each of the site's hosts, in order, and then one on
/// each login host. For a site of several hosts, this writes their list into the run directory.
Command launcher_for(const Site& site, const std::optional<std::filesystem::path>& site_file,
                     const RunDirectory& directory);

/// Tries the site's hosts one by one, for a launch that has failed or hangs. Fails, naming the
/// first that mpirun cannot use. It gives up once `is_needless`.
void check_hosts(const Site& site, const std::function<bool()>& is_needless);

/// What to say when mpirun has ended like this, and nothing better is known.
Failure launch_failure(const std::string& log, const RunDirectory& directory, int status);

}  // namespace braid
