// braid-keeper STATION SOCKET, with its listening socket as descriptor 3; or a shepherd, with the
// keeper on standard input.
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/failure.hpp"
#include "local/keeper/keeper.hpp"
#include "local/keeper/shepherd.hpp"

namespace braid {
namespace {

int keep(int argc, char** argv) {
  constexpr int listener = 3;
  if (argc == 4 && std::string_view(argv[1]) == "--shepherd") {
    ::prctl(PR_SET_NAME, "braid-shepherd");
    run_shepherd(STDIN_FILENO, listener, argv[2], argv[3]);
    return 0;
  }
  struct stat status{};
  if (argc != 3 || ::fstat(listener, &status) != 0 || !S_ISSOCK(status.st_mode))
    fail("braidd starts this program; run braid up instead");
  run_keeper(Descriptor(listener), argv[2]);
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-keeper", braid::keep, argc, argv);
}
