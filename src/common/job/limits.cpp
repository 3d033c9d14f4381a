#include "common/job/limits.hpp"

#include <csignal>

#include "common/base/failure.hpp"
#include "common/job/command_lines.hpp"
#include "common/job/task_set.hpp"
#include "common/site/hosts.hpp"

namespace braid {
namespace {

void check_number(std::string_view what, std::optional<std::int64_t> value, std::int64_t least,
                  std::int64_t most) {
  if (value && (*value < least || *value > most))
    fail("a job's {} must be from {} to {}", what, least, most);
}

void check_size(std::string_view what, std::string_view text, Bytes most) {
  if (std::ssize(text) > most)
    fail("a job's {} is over the limit of {}; make it smaller", what, format_size(most));
}

void check_list(std::string_view what, const std::vector<std::string>& list, std::size_t most) {
  if (list.size() > most) fail("a job names at most {} {}; name fewer", most, what);
  for (const std::string& item : list) check_size(what, item, 4 * kibibyte);
}

void check_request(const Request& request) {
  check_number("tasks", request.tasks, 1, most_cores);
  check_number("cores", request.cores(), 1, most_cores);
  check_number("most nodes", request.most_nodes, 1, request.tasks);
  check_number("least nodes", request.least_nodes, 1, request.most_nodes);
  check_number("tasks on a node", request.tasks_per_node, 1, most_cores);
  check_number("GPUs", request.gpus, 0, most_cores);
  check_number("memory", request.memory, 0, max_size);
  check_number("memory for each core", request.memory_per_core, 1, INT64_MAX / most_cores);
  check_number("scratch space", request.scratch, 0, max_size);
  if (request.time_limit)
    check_number("microseconds", request.time_limit->count(), 0, longest_duration.count());
}

}  // namespace

void check_limits(const JobSpec& spec) {
  constexpr std::size_t most_listed = 1000;
  check_request(spec.request);
  check_number("throttle", spec.throttle, 0, TaskSet::max_tasks);
  check_number("umask", spec.umask, 0, 0777);
  if (spec.warning) {
    check_number("signal", spec.warning->signal, 1, _NSIG - 1);
    check_number("warning", spec.warning->before / std::chrono::seconds{1}, 0,
                 longest_warning_seconds);
  }
  if (spec.begin)
    check_number("start", spec.begin->time_since_epoch().count(), -INT64_MAX / 4, INT64_MAX / 4);
  if (spec.command.empty()) fail("a job needs a command");

  check_size("name", spec.name, max_name_size);
  check_size("account", spec.account, max_name_size);
  check_size("host", spec.origin, max_name_size);
  check_size("socket", spec.caller, max_name_size);
  check_size("mail address", spec.mail.user, 4 * kibibyte);
  check_size("constraint", spec.constraint, 4 * kibibyte);
  check_size("directory", spec.directory, 4 * kibibyte);
  check_size("output file", spec.output, 4 * kibibyte);
  check_size("error file", spec.error, 4 * kibibyte);
  check_size("dependency", spec.dependency, mebibyte);
  check_list("clusters", spec.clusters, most_listed);
  check_list("nodes", spec.nodelist, max_nodes);
  check_list("nodes", spec.exclude, max_nodes);
  for (const auto* seen :
       {&spec.visibility.missing, &spec.visibility.namesakes, &spec.visibility.unanswered})
    check_list("clusters", *seen, most_listed);
}

void check_limits(const Submission& submission) {
  const JobSpec& spec = submission.spec;
  check_limits(spec);
  check_size("script", submission.script, spec.each_line ? max_lines_size : max_script_size);
  check_size("environment", submission.environment, max_environment_size);
  check_size("signature", submission.signature, 4 * kibibyte);
  if (spec.each_line &&
      (spec.array.empty() || std::ssize(command_lines(submission.script, spec.array)) !=
                                 TaskSet::parse(spec.array).size()))
    fail("each task of an --each-line job needs a line with a command");
}

}  // namespace braid
