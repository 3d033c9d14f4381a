// The two ways in which Braid goes wrong: something that a person can mend, and a broken invariant.
#pragma once

#include <fmt/format.h>

#include <source_location>
#include <stdexcept>
#include <string_view>

namespace braid {

/// A failure with a cause outside Braid. Its text is one line that names the cause and the mend.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Failure(fmt::format(message, std::forward<Args>(args)...));
}

/// Fails with `what`, followed by the text of `errno`.
[[noreturn]] void fail_errno(std::string_view what);

/// Runs `action`, and puts `place` (a file and line, an option) before the text of its failure.
template <class Action>
auto at_place(std::string_view place, Action action) {
  try {
    return action();
  } catch (const Failure& failure) {
    fail("{}: {}", place, failure.what());
  }
}

/// Aborts unless `holds`, in every build type.
void invariant(bool holds, std::string_view what,
               std::source_location where = std::source_location::current());

/// The body of a `main`: an exception becomes one line on stderr and exit status 1.
int run_program(std::string_view name, int (*body)(int, char**), int argc, char** argv) noexcept;

}  // namespace braid
