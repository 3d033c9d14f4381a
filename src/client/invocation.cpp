#include "client/invocation.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {

ParsedArguments Invocation::parse(std::vector<Option> options, Operands operands) {
  bool help = false;
  options.push_back(
      text_option("dir", 0, "DIR", "the run directory (default: $BRAID_DIR)", directory_));
  options.push_back(flag_option("help", 'h', "show this help", help));
  ParsedArguments parsed = parse_options(options, arguments_, operands);
  if (!help) return parsed;
  fmt::print("Usage: {}\n\n{}.\n\n{}\nExample:\n  {}\n",
             trim(fmt::format("braid {} [options] {}", command_.name, command_.operands)),
             command_.summary, help_for(options), command_.example);
  std::exit(0);
}

void Invocation::parse_only(std::vector<Option> options) {
  const auto operands = parse(std::move(options)).operands;
  if (!operands.empty()) misuse(fmt::format("unexpected '{}'", operands.front()));
}

std::vector<JobRef> Invocation::parse_jobs(std::vector<Option> options, std::size_t least,
                                           std::size_t most) {
  const auto operands = parse(std::move(options)).operands;
  if (operands.size() < least) misuse("a job id is missing");
  if (operands.size() > most) misuse(fmt::format("unexpected '{}'", operands[most]));
  std::vector<JobRef> jobs;
  jobs.reserve(operands.size());
  for (const auto& operand : operands) jobs.push_back(parse_job_ref(operand));
  return jobs;
}

void Invocation::misuse(std::string_view problem) const {
  fail("{}; write it as in: {}", problem, command_.example);
}

Option clusters_option(std::string_view help, std::vector<std::string>& clusters) {
  return {"clusters", 'M', "NAME,...", help, [&clusters](const std::string& text) {
            clusters.clear();
            if (text == "all") return;
            for (const auto& name : split(text, ',')) clusters.emplace_back(trim(name));
          }};
}

}  // namespace braid
