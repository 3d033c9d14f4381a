// braid-keeper STATION SOCKET          with that socket, listening, as descriptor 3
// braid-keeper --for USER SITE STATE   as root, with a rank's connection as descriptor 3
// braid-keeper --shepherd ...          with its keeper on standard input
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/socket.hpp"
#include "local/keeper/keeper.hpp"
#include "local/keeper/shepherd.hpp"

namespace braid {
namespace {

constexpr int given_socket = 3;

void keep_for(const std::string& user, const std::string& site_file, const std::string& state) {
  Descriptor rank(given_socket);
  if (::getuid() != 0) fail("a shared site's keeper runs as root");
  if (user_named(user) != peer_user(rank.get())) fail("only user {} may ask for a keeper", user);
  // Jobs must not take systemd's socket for their own.
  for (const char* name : {"LISTEN_FDS", "LISTEN_PID", "LISTEN_FDNAMES"}) ::unsetenv(name);
  const std::string name = receive_frame(rank.get()).value_or("");
  if (!is_shared_socket_for("braid-keeper-", name)) fail("'{}' is no name for a keeper", name);
  const Charter charter{peer_user(rank.get()), site_file, state};
  run_keeper(listen_on(name, Callers::Anyone), std::move(rank), name, charter);
}

int keep(int argc, char** argv) {
  const std::vector<std::string> given(argv + 1, argv + argc);
  struct stat status{};
  if (given.size() < 2 || ::fstat(given_socket, &status) != 0 || !S_ISSOCK(status.st_mode))
    fail("braidd starts this program, or braid-keeper.socket does; run braid up instead");
  if (given[0] == "--shepherd") {
    ::prctl(PR_SET_NAME, "braid-shepherd");
    Shepherd shepherd{STDIN_FILENO, given_socket, given[1], given.at(2)};
    if (given.size() > 3) shepherd.warrants.emplace(Charter{0, given[3], given.at(4)});
    run_shepherd(shepherd);
  } else if (given[0] == "--for") {
    if (given.size() != 4) fail("write braid-keeper --for USER SITE_FILE STATE_FOLDER");
    keep_for(given[1], given[2], given[3]);
  } else {
    run_keeper(Descriptor(given_socket), accept_on(given_socket), given[1], std::nullopt);
  }
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-keeper", braid::keep, argc, argv);
}
