// braidd: the MPI program. Rank 0 is the root, and every other rank is a node.
#include <sys/stat.h>

#include "common/base/failure.hpp"
#include "common/os/options.hpp"
#include "common/os/process.hpp"
#include "global/root.hpp"
#include "local/node/hardware.hpp"
#include "local/rank.hpp"

namespace braid {
namespace {

/// Nothing if there is only help to give.
std::optional<RootOptions> read_options(std::vector<std::string> arguments) {
  RootOptions root;
  bool help = false;
  const std::vector<Option> options{
      text_option("dir", 0, "DIR", "the run directory", root.directory),
      text_option("config", 'c', "FILE", "the site file", root.site_file),
      flag_option("take-over", 0, "carry on a site whose own host is lost", root.take_over),
      text_option("supervisor", 0, "SOCKET", "for braid up", root.supervisor),
      flag_option("help", 'h', "show this help", help)};
  const auto operands = parse_options(options, std::move(arguments)).operands;
  if (!operands.empty()) fail("unexpected '{}'; give a site file with -c", operands.front());
  if (!help) return root;
  fmt::print(
      "Usage: mpirun -n N braidd [options]\n\nRuns the scheduler in the foreground, with one rank "
      "for the "
      "root and one for each node.\n\n{}",
      help_for(options));
  return std::nullopt;
}

int braidd(int argc, char** argv) {
  // Only the root reads the options, so that a mistake in them is reported once.
  std::optional<RootOptions> options;
  if (variable("OMPI_COMM_WORLD_RANK").value_or("0") == "0") {
    options = read_options({argv + 1, argv + argc});
    if (!options) return 0;
  }
  ::umask(077);
  escape_launcher_binding();
  World world;
  const Hardware hardware = detect_hardware();
  return world.is_root() ? run_root(world, hardware, options.value()) : run_rank(world, hardware);
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braidd", braid::braidd, argc, argv); }
