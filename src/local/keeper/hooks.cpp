#include "local/keeper/hooks.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

constexpr Duration patience = std::chrono::minutes{5};

}  // namespace

void run_hook(std::string_view name, const std::string& command, const Environment& environment) {
  if (command.empty()) return;
  const auto [status, output] = capture({{"/bin/sh", "-c", command}, environment}, patience);
  if (status == 0) return;
  const std::string said = last_line_of(output);
  fail("the {} {}{}", name,
       status ? describe_end(*status) : "took over " + format_duration(patience),
       said.empty() ? "" : ": " + said);
}

}  // namespace braid
