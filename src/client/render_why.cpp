#include <fmt/format.h>

#include "client/render.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {

std::string as_table(const WhyView& why) {
  std::string text;
  const auto line = [&](const std::string& words) { text += printable(words) + "\n"; };
  const auto when = [&](Time start) {
    return start <= why.as_of
               ? "now"
               : fmt::format("in {}, at {}", format_duration(start - why.as_of), local_time(start));
  };
  if (why.id) {
    line(fmt::format("Job {} is {}: {}.", number(*why.id), name_of(why.state), why.explanation));
  } else {
    line(fmt::format("Nothing was submitted. The job {}.",
                     (why.reason ? "would wait: " : "would not wait: ") + why.explanation));
  }
  if (why.expected_start) {
    line(fmt::format("It should start on {} {}.", why.expected_cluster.value_or(""),
                     when(*why.expected_start)));
  } else if (why.state == State::Pending) {
    line("No start is in sight yet.");
  }
  for (const ClusterAnswer& answer : why.clusters) {
    line("");
    line(fmt::format("On {}, {}.", answer.cluster, answer.explanation));
    if (answer.expected_start)
      line(fmt::format("  It should start there {}.", when(*answer.expected_start)));
    if (answer.would_start_now)
      line(fmt::format("  With {}, it would start there now.", *answer.would_start_now));
  }
  return text;
}

}  // namespace braid
