#include "common/job/command_lines.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/task_set.hpp"

namespace braid {

std::vector<CommandLine> command_lines(std::string_view text, const std::string& array) {
  const TaskSet only = array.empty() ? TaskSet() : TaskSet::parse(array);
  std::vector<CommandLine> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    if (!only.empty() && !only.contains(number)) continue;
    if (lines.size() == TaskSet::max_tasks)
      fail("the file has over {} commands; split it", TaskSet::max_tasks);
    lines.push_back({number, line});
  }
  return lines;
}

}  // namespace braid
