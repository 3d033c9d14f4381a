// The commands whose work is a helper's, since it needs libraries that `braid` does not load.
#include <unistd.h>

#include "client/commands/commands.hpp"
#include "client/usage_source.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid::commands {
namespace {

struct TimeOptions {
  std::string from;
  std::string to;

  std::vector<Option> with(std::vector<Option> options) {
    options.push_back(text_option("from", 0, "WHEN",
                                  "count from then, as in 2027-03, 2027-03-15 or now-7d", from));
    options.push_back(
        text_option("to", 0, "WHEN", "count until then; a day or a month is included", to));
    return options;
  }
};

/// With no files, the helper gets the run directory's.
[[noreturn]] void hand_over(const Invocation& call, std::vector<std::string> arguments,
                            const std::vector<std::string>& files) {
  arguments.insert(arguments.end(), files.begin(), files.end());
  if (files.empty()) {
    const UsageSource source = usage_of(call.directory());
    if (source.input) ::dup2(source.input.get(), STDIN_FILENO);
    arguments.push_back(source.argument);
  }
  replace_process(installed("libexec/braid/" + arguments.front()), arguments);
}

}  // namespace

int usage(Invocation& call) {
  std::string by = "account,cluster";
  std::string site_file;
  TimeOptions time;
  bool csv = false;
  bool swf = false;
  const auto files =
      call
          .parse(time.with(
              {text_option(
                   "by", 0, "KEY,...",
                   "user, account, cluster, state, day, week, month (default: account,cluster)",
                   by),
               text_option("config", 'c', "FILE", "price it all by this site file", site_file),
               flag_option("csv", 0, "print CSV", csv), call.json_option(),
               flag_option("swf", 0, "print the jobs in the Standard Workload Format", swf)}))
          .operands;
  std::vector<std::string> forms;
  for (const auto& [is_chosen, form] :
       {std::pair(csv, "csv"), {call.wants_json(), "json"}, {swf, "swf"}}) {
    if (is_chosen) forms.emplace_back(form);
  }
  if (forms.size() > 1) call.misuse("give only one of --csv, --json and --swf");
  hand_over(
      call,
      {"braid-usage", forms.empty() ? "table" : forms.front(), by, time.from, time.to, site_file},
      files);
}

int report(Invocation& call) {
  std::string output = "report.html";
  TimeOptions time;
  bool compare = false;
  const auto files =
      call.parse(time.with({text_option("output", 'o', "FILE",
                                        "where it goes (default: report.html)", output),
                            flag_option("compare", 0, "set two files side by side", compare)}))
          .operands;
  if (compare && files.size() != 2) call.misuse("--compare takes two files");
  hand_over(call, {"braid-report", compare ? "compare" : "page", time.from, time.to, output},
            files);
}

int web(Invocation& call) {
  int port = 0;
  call.parse_only({{"port", 0, "N", "listen on this port of 127.0.0.1 (default: any that is free)",
                    [&](const std::string& text) { port = parse_count(text, 0, 65535); }}});
  replace_process(installed("libexec/braid/braid-web"),
                  {"braid-web", call.directory().path(), std::to_string(port)});
}

}  // namespace braid::commands
