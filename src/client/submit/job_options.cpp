#include "client/submit/job_options.hpp"

#include "client/invocation.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/limits.hpp"
#include "common/job/task_set.hpp"

namespace braid {
namespace {

using Text = const std::string&;

int parse_positive(Text text) { return parse_count(text, 1, most_cores); }

std::string parse_name(Text text) {
  if (text.empty() || text.size() > max_name_size)
    fail("give a name of 1 to {} bytes", max_name_size);
  return text;
}

void set_array(JobSpec& spec, Text text) {
  const auto percent = text.find('%');
  spec.array = TaskSet::parse(std::string_view(text).substr(0, percent)).text();
  spec.throttle = percent == std::string::npos
                      ? 0
                      : parse_count(text.substr(percent + 1), 0, TaskSet::max_tasks);
}

int parse_gres(Text text) {
  if (text == "gpu") return 1;
  if (!text.starts_with("gpu:") || !to_number<int>(text.substr(4)))
    fail("Braid cannot honour '{}'; it knows only gpu:N", text);
  return parse_count(text.substr(4), 0, most_cores);
}

std::pair<int, int> parse_nodes(Text text) {
  const auto dash = text.find('-');
  const int least = parse_positive(text.substr(0, dash));
  return {least, dash == std::string::npos ? least
                                           : parse_count(text.substr(dash + 1), least, most_cores)};
}

void set_gpus_per_node(JobDraft& draft, int count) {
  draft.spec.request.gpus = count;
  draft.gpus.reset();
}

std::vector<Option> resource_options(JobDraft& draft) {
  Request& request = draft.spec.request;
  return {
      {"ntasks", 'n', "N", "tasks, such as MPI ranks (default: 1)",
       [&](Text text) { draft.tasks = parse_positive(text); }},
      {"cpus-per-task", 'c', "N", "cores for each task (default: 1)",
       [&](Text text) { request.cores_per_task = parse_positive(text); }},
      {"nodes", 'N', "MIN[-MAX]", "nodes (default: as few as have room)",
       [&](Text text) { draft.nodes = parse_nodes(text); }},
      {"ntasks-per-node", 0, "N", "the most tasks on one node",
       [&](Text text) { request.tasks_per_node = parse_positive(text); }},
      {"mem", 0, "SIZE", "memory on each node, such as 4G (default: its cores' part)",
       [&](Text text) {
         request.memory = parse_size(text);
         request.memory_per_core.reset();
       }},
      {"mem-per-cpu", 0, "SIZE", "memory for each core",
       [&](Text text) {
         const Bytes size = std::min(parse_size(text), INT64_MAX / most_cores);
         request.memory = size == 0 ? std::optional<Bytes>(0) : std::nullopt;
         request.memory_per_core = size == 0 ? std::nullopt : std::optional(size);
       }},
      {"tmp", 0, "SIZE", "scratch space on each node (default: its cores' part)",
       [&](Text text) { request.scratch = parse_size(text); }},
      {"gpus", 'G', "N", "GPUs in all",
       [&](Text text) { draft.gpus = parse_count(text, 0, most_cores); }},
      {"gpus-per-node", 0, "N", "GPUs on each node",
       [&](Text text) { set_gpus_per_node(draft, parse_count(text, 0, most_cores)); }},
      {"gres", 0, "gpu:N", "the same as --gpus-per-node N",
       [&](Text text) { set_gpus_per_node(draft, parse_gres(text)); }},
      flag_option("exclusive", 0, "take whole nodes", request.exclusive),
      {"time", 't', "TIME", "time limit, such as 30m or 1-12:00:00 (default: none)",
       [&](Text text) { request.time_limit = parse_duration(text); }},
  };
}

/// The words of a directive, with the shell's quotes and comments.
std::vector<std::string> directive_words(std::string_view line) {
  std::vector<std::string> found;
  char quote = 0;
  bool in_word = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word && c == '#') break;
    if (!std::exchange(in_word, true)) found.emplace_back();
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      found.back() += c == '\\' && quote != '\'' && at + 1 < line.size() ? line[++at] : c;
    }
  }
  if (quote != 0) fail("a {} is never closed; add the closing one", quote);
  return found;
}

}  // namespace

std::vector<Option> job_options(JobDraft& draft) {
  JobSpec& spec = draft.spec;
  std::vector<Option> options = resource_options(draft);
  Option partition = clusters_option("the same as --clusters", spec.clusters);
  partition.name = "partition";
  partition.letter = 'p';
  options.insert(
      options.end(),
      {clusters_option("run only on these clusters", spec.clusters),
       partition,
       {"account", 'A', "NAME", "the account to charge",
        [&](Text text) { spec.account = parse_name(text); }},
       {"job-name", 'J', "NAME", "the job's name",
        [&](Text text) { spec.name = parse_name(text); }},
       {"array", 'a', "RANGE[%N]", "run tasks such as 0-99, at most N at once",
        [&](Text text) { set_array(spec, text); }},
       text_option("output", 'o', "FILE", "where output goes (default: braid-%j.out)", spec.output),
       text_option("error", 'e', "FILE", "where errors go (default: with the output)", spec.error),
       text_option("chdir", 'D', "DIR", "the working directory (default: this one)",
                   spec.directory),
       {"no-requeue", 0, "", "never run the job a second time",
        [&](Text) { spec.requeue = false; }},
       flag_option("preemptible", 0, "let it be stopped and requeued for an account that is owed",
                   spec.preemptible),
       flag_option("requeue", 0, "run it again if it is interrupted (the default)", spec.requeue)});
  std::ranges::move(workflow_options(draft), std::back_inserter(options));
  for (const char* name : {"comment", "qos", "wckey"}) {
    options.push_back(
        {name, 0, "TEXT", "recorded and shown, with no other effect",
         [&spec, name](Text text) { spec.notes.push_back(fmt::format("--{}={}", name, text)); }});
  }
  return options;
}

int gpus_on_each(int gpus, int nodes) {
  if (gpus % nodes != 0)
    fail("--gpus {} does not divide among {} nodes; give --gpus-per-node", gpus, nodes);
  return gpus / nodes;
}

void JobDraft::keep_size_of(const JobSpec& old) {
  const Request& was = old.request;
  const bool was_free = was.least_nodes == 1 && was.most_nodes == was.tasks;
  if (!tasks) tasks = std::max(was.tasks, nodes ? nodes->first : 1);
  if (nodes || spec.nodelist != old.nodelist) return;
  nodes = {was.least_nodes, was_free ? *tasks : was.most_nodes};
}

JobSpec JobDraft::finish() && {
  Request& request = spec.request;
  if (const int listed = static_cast<int>(spec.nodelist.size()); !nodes && listed > 0) {
    nodes = {std::min(listed, tasks.value_or(listed)), listed};
  }
  const std::int64_t per_node = request.tasks_per_node.value_or(1);
  const std::int64_t all_tasks = tasks ? *tasks : (nodes ? nodes->first : 1) * per_node;
  if (all_tasks * request.cores_per_task > most_cores)
    fail("a job has at most {} cores; ask for fewer", most_cores);
  request.tasks = static_cast<int>(all_tasks);
  request.least_nodes = nodes ? nodes->first : 1;
  request.most_nodes = std::min(nodes ? nodes->second : request.tasks, request.tasks);
  if (request.least_nodes > request.tasks) {
    fail("{} cannot fill {} nodes; raise -n, or lower -N", counted(request.tasks, "task"),
         request.least_nodes);
  }
  if (request.tasks_per_node && request.tasks > request.most_nodes * per_node) {
    fail("{} tasks do not fit on {} at {} each; lower -n, or raise -N", request.tasks,
         counted(request.most_nodes, "node"), per_node);
  }
  if (gpus) {
    // GPUs are booked by the node, so a total fixes the number of nodes.
    if (request.tasks_per_node)
      request.least_nodes =
          std::max(request.least_nodes, static_cast<int>((all_tasks + per_node - 1) / per_node));
    if (*gpus > 0) request.most_nodes = request.least_nodes;
    request.gpus = gpus_on_each(*gpus, request.least_nodes);
  }
  return std::move(spec);
}

void apply_directives(std::string_view script, std::string_view file, JobDraft& draft) {
  const auto options = job_options(draft);
  for (int number = 1; !script.empty(); ++number) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(script.size(), line.size() + 1));
    if (!trim(line).empty() && !trim(line).starts_with('#')) return;
    const std::string_view marker = line.substr(0, line.find_first_of(" \t-"));
    const bool is_directive = marker == "#SBATCH" || marker == "#BRAID";
    const bool has_odd_blank =
        line.starts_with("#SBATCH\u00A0") || line.starts_with("#BRAID\u00A0");
    if (!is_directive && !has_odd_blank) continue;
    at_place(fmt::format("{}:{}", file, number), [&] {
      if (has_odd_blank)
        fail("this directive has a no-break space, as web pages do; type a plain one");
      const auto stray =
          parse_options(options, directive_words(line.substr(marker.size()))).operands;
      if (!stray.empty()) {
        fail(
            "'{}' is not an option; start options with a plain -, and quote a value that has "
            "spaces",
            stray.front());
      }
    });
  }
}

}  // namespace braid
