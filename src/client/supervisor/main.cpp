// braid-supervisor DIR, with its first `Brief` on standard input and the log as its output. It
// tells `braid up`, on descriptor 3, that the site is up or why it is not.
#include <unistd.h>

#include "client/supervisor/supervisor.hpp"
#include "common/base/failure.hpp"
#include "common/protocol/codec.hpp"

namespace braid {
namespace {

int start(int argc, char** argv) {
  if (argc != 2) fail("braid up starts this program");
  auto order = decode<SupervisorOrder>(read_all(STDIN_FILENO, max_site_frame, "the site"));
  return supervise(RunDirectory(argv[1]), std::get<Brief>(std::move(order)), Descriptor(3));
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) {
  return braid::run_program("braid-supervisor", braid::start, argc, argv);
}
