#include "common/base/failure.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "common/base/text.hpp"

namespace braid {

void fail_errno(std::string_view what) {
  fail("{}: {}", what, std::generic_category().message(errno));
}

void invariant(bool holds, std::string_view what, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: broken invariant: {}\n", where.file_name(), where.line(), what);
  std::abort();
}

int run_program(std::string_view name, int (*body)(int, char**), int argc, char** argv) noexcept {
  try {
    const int status = body(argc, argv);
    if (std::fflush(stdout) != 0) fail_errno("cannot write the output");
    return status;
  } catch (const std::exception& error) {
    std::fputs((std::string(name) + ": " + printable(error.what()) + "\n").c_str(), stderr);
    return 1;
  }
}

}  // namespace braid
