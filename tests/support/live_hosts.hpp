// A real site on separate hosts, each a network namespace with a name of its own.
#pragma once

#include "support/live_site.hpp"

namespace braid {

/// Cluster "a" is n1 and n2, which see the head host's files. Cluster "b" is n3 and n4, with login
/// host n5. Each of those three has its own ./home, which is ./disks/NAME from outside, and none
/// sees the run directory. Every host has its own scratch space, in ./scratch/NAME.
class LiveHosts : public LiveSite {
 protected:
  void SetUp() override;

  /// Runs a bash script in ./home on the head host, where `on HOST SHELL` reaches the others.
  /// `before` runs first on each of those.
  std::string on_head(const std::string& script, const std::string& before = "true");

  /// The same, while the site is up.
  std::string on_site(const std::string& script, const std::string& before = "true");
};

}  // namespace braid
