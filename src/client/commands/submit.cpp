#include <unistd.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "client/submit/job_options.hpp"
#include "client/submit/submission.hpp"
#include "client/submit/survey.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/command_lines.hpp"
#include "common/job/limits.hpp"
#include "common/job/task_set.hpp"

namespace braid::commands {
namespace {

/// The file's bytes, or those of standard input for "-".
std::string read_input(const std::string& file, std::size_t limit, std::string_view what) {
  return file == "-" ? read_all(STDIN_FILENO, limit, what) : read_file(file, limit);
}

std::string read_script(const std::string& file) {
  constexpr std::string_view as_command = "to run a program, write braid submit -- PROGRAM";
  if (file != "-" && !std::filesystem::exists(file))
    fail("there is no script {}; {}", file, as_command);
  std::string bytes = read_input(file, max_script_size, "the script");
  if (bytes.starts_with("\177ELF")) fail("{} is not a script; {}", file, as_command);
  std::string script = at_place(file, [&] { return plain_text(std::move(bytes)); });
  if (trim(script).empty()) fail("the script is empty; give it a command to run");
  return script;
}

/// Makes the job an array with a task for each line that has a command, and returns the lines.
std::string read_lines(const std::string& file, JobSpec& spec) {
  std::string bytes = read_input(file, max_lines_size, "the lines");
  std::string text = at_place(file, [&] { return plain_text(std::move(bytes)); });
  std::vector<int> numbers;
  for (const CommandLine& line : command_lines(text, spec.array)) numbers.push_back(line.number);
  if (numbers.empty() && spec.array.empty())
    fail("{} has no command in it; write one on each line", file);
  if (numbers.empty())
    fail("no line of {} in the range {} has a command; widen -a", file, spec.array);
  spec.array = TaskSet::from_ascending(numbers).text();
  spec.each_line = true;
  return text;
}

}  // namespace

int submit(Invocation& call) {
  JobDraft draft;
  std::optional<std::string> wrap;
  std::string lines_file;
  bool wait = false;
  bool test_only = false;
  const auto read_command_line = [&] {
    auto options = job_options(draft);
    options.push_back({"wrap", 0, "SHELL", "run this shell command",
                       [&](const std::string& text) { wrap = text; }});
    options.push_back(text_option("each-line", 0, "FILE",
                                  "run each line as a shell command, in an array", lines_file));
    options.push_back(
        flag_option("wait", 'W', "wait for the job, and exit with its exit code", wait));
    options.push_back(flag_option(
        "test-only", 0, "say where and when it would start, and submit nothing", test_only));
    options.push_back(call.json_option());
    return call.parse(std::move(options), Operands::EndOptions);
  };
  auto [command, is_command] = read_command_line();
  if (wrap && !command.empty())
    call.misuse("give either --wrap or a script, and quote the shell command");
  if (!lines_file.empty() && (wrap || !command.empty()))
    call.misuse("give --each-line alone, with no script or command");
  if (command.empty() && !wrap && lines_file.empty() && (is_command || ::isatty(STDIN_FILENO) != 0))
    call.misuse("there is nothing to run");

  std::string script;
  if (wrap) {
    command = shell_command(*wrap);
  } else if (!lines_file.empty()) {
    command = {lines_file};
    script = read_lines(lines_file, draft.spec);
  } else if (!is_command) {
    if (command.empty()) command = {"-"};
    script = read_script(command.front());
    draft = {};
    apply_directives(script, command.front() == "-" ? "stdin" : command.front(), draft);
    read_command_line();  // again, so that it overrides the directives
  }
  const std::string exported = draft.exported;
  JobSpec spec = std::move(draft).finish();
  if (spec.name.empty())
    spec.name = wrap ? "wrap" : std::filesystem::path(command.front()).filename();
  if (spec.name == "-") spec.name = "stdin";
  spec.command = std::move(command);

  Connection root = call.connect();
  Submission submission = submission_from_here(std::move(spec), std::move(script), exported);
  if (test_only) {
    TryJob request{std::move(submission.spec)};
    fmt::print("{}", render(ask_surveyed(root, request, request.spec), call.wants_json()));
    return 0;
  }
  const JobId id = submit_job(root, std::move(submission));
  fmt::print("{}\n", number(id));
  if (!wait) return 0;
  std::fflush(stdout);
  const auto failures = root.ask(WaitForJobs{{{id}}});
  if (failures.empty()) return 0;
  fmt::print(stderr, "braid: {}\n", verdict_on(failures.front()));
  return std::max(1, failures.front().exit_code.value_or(1));
}

}  // namespace braid::commands
