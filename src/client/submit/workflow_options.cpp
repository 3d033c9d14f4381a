// The options that say when, where and with what surroundings a job runs.
#include <csignal>
#include <cstring>

#include "client/submit/job_options.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/job/dependency.hpp"
#include "common/job/limits.hpp"
#include "common/os/process.hpp"
#include "common/os/when.hpp"
#include "common/site/hosts.hpp"

namespace braid {
namespace {

using Text = const std::string&;

int parse_signal(std::string name) {
  if (to_number<int>(name)) return parse_count(name, 1, SIGRTMAX);
  if (name.starts_with("sig")) name.erase(0, 3);
  for (int number = 1; number < SIGRTMIN; ++number) {
    const char* known = ::sigabbrev_np(number);
    if (known != nullptr && lower_case(known) == name) return number;
  }
  fail("there is no signal '{}'; write it as in USR1@60 or B:TERM@120", name);
}

Warning parse_warning(Text text) {
  std::string spelt = lower_case(text);
  Warning warning{.script_only = spelt.starts_with("b:")};
  if (warning.script_only) spelt.erase(0, 2);
  const auto at = spelt.find('@');
  warning.signal = parse_signal(spelt.substr(0, at));
  if (at != std::string::npos)
    warning.before =
        std::chrono::seconds{parse_count(spelt.substr(at + 1), 0, longest_warning_seconds)};
  return warning;
}

void set_mail_types(MailRequest& mail, Text text) {
  mail = {mail.user};
  for (const std::string& type : split(lower_case(text), ',')) {
    mail.on_begin |= type == "begin" || type == "all";
    mail.on_end |= type == "end" || type == "all";
    mail.on_fail |= type == "fail" || type == "all" || type == "time_limit";
  }
}

std::string parse_constraint(Text text) {
  if (text.find_first_of("()[]*!") != std::string::npos) {
    fail("Braid cannot honour '{}'; join features with & and |, without brackets or counts", text);
  }
  return text;
}

/// A node's name is as odd as its cluster's, so only a range is held to the rules for hosts.
std::vector<std::string> parse_node_list(Text text) {
  if (text.empty()) return {};
  return text.find('[') == std::string::npos ? split(text, ',') : expand_hosts(text);
}

Staging& staging_of(JobSpec& spec) { return spec.staging ? *spec.staging : spec.staging.emplace(); }

void add_paths(std::vector<std::string>& paths, Text list) {
  for (const std::string& path : split(list, ',')) {
    if (trim(path).empty()) fail("a path is missing; write them as in data.txt,inputs/");
    if (std::ranges::count(paths, trim(path)) == 0) paths.emplace_back(trim(path));
  }
}

void add_results(Staging& staging, Text list) {
  add_paths(staging.out, list);
  for (const std::filesystem::path path : staging.out) {
    if (path.is_relative() && std::ranges::count(path, "..") == 0) continue;
    fail("{} is outside the job's folder; give a path within it, with no leading / and no ..",
         path.string());
  }
}

}  // namespace

std::vector<Option> workflow_options(JobDraft& draft) {
  JobSpec& spec = draft.spec;
  return {
      {"dependency", 'd', "LIST", "wait for other jobs, as in afterok:12:13 or singleton",
       [&](Text text) {
         parse_dependency(text);
         spec.dependency = text;
       }},
      {"begin", 'b', "WHEN", "start no sooner, as in now+2h, 22:00 or 2027-03-01",
       [&](Text text) { spec.begin = parse_moment(text, wall_time()); }},
      flag_option("hold", 'H', "keep it waiting until braid release", spec.held),
      {"signal", 0, "[B:]SIG[@S]",
       "signal it S seconds before its limit (default: 60); B: signals the script",
       [&](Text text) { spec.warning = parse_warning(text); }},
      {"mail-type", 0, "LIST", "when to run the site's mail hook: BEGIN, END, FAIL or ALL",
       [&](Text text) {
         set_mail_types(spec.mail, text);
         spec.notes.push_back("--mail-type=" + text);
       }},
      {"mail-user", 0, "ADDRESS", "whom to mail (default: you)",
       [&](Text text) {
         spec.mail.user = text;
         spec.notes.push_back("--mail-user=" + text);
       }},
      text_option("export", 0, "LIST", "its environment: ALL, NONE, or names and NAME=value",
                  draft.exported),
      {"stage-in", 0, "PATH,...", "copy these to a folder on its nodes, and run it there",
       [&](Text text) { add_paths(staging_of(spec).in, text); }},
      {"stage-out", 0, "PATH,...", "run it in such a folder, and copy these back",
       [&](Text text) { add_results(staging_of(spec), text); }},
      {"stage", 0, "", "run it in such a folder, and copy back only its output",
       [&](Text) { staging_of(spec); }},
      {"constraint", 'C', "FEATURES", "run only on nodes with these, as in avx512f",
       [&](Text text) { spec.constraint = parse_constraint(text); }},
      {"nodelist", 'w', "NODES", "run on these nodes",
       [&](Text text) { spec.nodelist = parse_node_list(text); }},
      {"exclude", 'x', "NODES", "keep off these nodes",
       [&](Text text) { spec.exclude = parse_node_list(text); }},
  };
}

}  // namespace braid
