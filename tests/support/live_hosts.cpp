#include "support/live_hosts.hpp"

namespace braid {

void LiveHosts::SetUp() {
  if (shell("unshare --net --mount --uts true").status != 0)
    GTEST_SKIP() << "making network namespaces needs root";
  ok("mkdir -p home run nothing disks/n{3..5} scratch/n{1..5}");
  write("braid.toml",
        "[[cluster]]\nname = 'a'\nhosts = ['n[1-2]']\ncores = 2\nspeed = 1\n"
        "[[cluster]]\nname = 'b'\nhosts = ['n[3-4]']\nlogin = 'n5'\ncores = 2\nspeed = 2\n");
}

std::string LiveHosts::on_head(const std::string& script, const std::string& before) {
  write("before.sh", R"(cd "$BRAID_TEST_FOLDER"; host=$(hostname)
mount --bind scratch/$host tmp
if [ -e disks/$host ]; then mount --bind disks/$host home; mount --bind nothing run; fi
)" + before);
  write("head.sh", "on() { " SOURCE_DIR R"(/tests/support/with-hosts --enter $1 "cd $PWD; $2"; }
eventually() { for _ in {1..3000}; do "$@" && return; sleep 0.02; done; false; }
cd home
)" + script);
  return ok("HOST_SETUP=$PWD/before.sh " SOURCE_DIR "/tests/support/with-hosts 5 bash -e head.sh");
}

std::string LiveHosts::on_site(const std::string& script, const std::string& before) {
  return on_head(
      "braid up -c ../braid.toml >/dev/null; trap 'braid down >/dev/null' EXIT\n" + script, before);
}

}  // namespace braid
