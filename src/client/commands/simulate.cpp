#include "client/commands/commands.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid::commands {

int simulate(Invocation& call) {
  std::string policy = "braid";
  std::string cores;
  std::string site_file;
  std::string schedule;
  std::string usage;
  const auto traces =
      call.parse(
              {text_option("policy", 0, "NAME", "braid (the default), easy, fcfs or power", policy),
               text_option("config", 'c', "FILE", "replay on this site, not on one pool",
                           site_file),
               {"cores", 0, "N", "the size of the pool (default: that of the trace's site)",
                [&](const std::string& text) {
                  cores = std::to_string(parse_count(text, 1, 1'000'000'000));
                }},
               text_option("schedule", 0, "FILE", "write each job's start and end as CSV",
                           schedule),
               text_option("usage", 0, "FILE", "write the replay as a usage.h5, for braid report",
                           usage),
               call.json_option()})
          .operands;
  if (traces.size() != 1) call.misuse("give one SWF log or usage.h5");
  replace_process(installed("libexec/braid/braid-simulate"),
                  {"braid-simulate", call.wants_json() ? "json" : "table", policy, cores, site_file,
                   schedule, usage, traces.front()});
}

}  // namespace braid::commands
