#include "common/trust/signature.hpp"

#include <fmt/format.h>

#include "common/job/task_set.hpp"
#include "common/trust/credential.hpp"
#include "common/trust/digest.hpp"

namespace braid {
namespace {

std::string list_digest(const std::vector<std::string>& list) {
  return digest_of({list.begin(), list.end()});
}

std::string leaf_of(const CommandLine& line) {
  return digest_of({"line", std::to_string(line.number), line.text});
}

/// In either order, so that a proof need not say on which side each of its digests is.
std::string fork_of(std::string_view a, std::string_view b) {
  return digest_of({"fork", std::min(a, b), std::max(a, b)});
}

/// Empty past the end.
std::string_view nth_digest(std::string_view digests, std::size_t position) {
  return digests.substr(std::min(digests.size(), position * digest_size), digest_size);
}

std::string whole_digest(const Submission& job, std::string_view program) {
  return digest_of({"braid job", work_digest(job.spec), program, job.environment});
}

}  // namespace

std::string work_digest(const JobSpec& spec) {
  const Staging staging = spec.staging.value_or(Staging{});
  // The tree stands for the command and the tasks of an --each-line job.
  return digest_of({fmt::format("{} {} {}", spec.each_line, spec.staging.has_value(), spec.umask),
                    spec.each_line ? "" : list_digest(spec.command),
                    spec.each_line ? "" : spec.array, spec.origin, spec.caller, spec.directory,
                    spec.output, spec.error, list_digest(staging.in), list_digest(staging.out)});
}

LineTree::LineTree(const std::vector<CommandLine>& lines) : levels_(1) {
  for (const CommandLine& line : lines) levels_.back() += leaf_of(line);
  while (top().size() > digest_size) {
    std::string above;
    for (std::size_t i = 0; i * digest_size < top().size(); i += 2) {
      const std::string_view left = nth_digest(top(), i);
      const std::string_view right = nth_digest(top(), i + 1);
      above += right.empty() ? std::string(left) : fork_of(left, right);
    }
    levels_.push_back(std::move(above));
  }
}

std::string LineTree::proof(std::size_t position) const {
  std::string siblings;
  for (const std::string& level : levels_) {
    siblings += nth_digest(level, position ^ 1U);
    position /= 2;
  }
  return siblings;
}

std::string job_digest(const Submission& job) {
  if (!job.spec.each_line) return whole_digest(job, job.script);
  return whole_digest(job, LineTree(command_lines(job.script, job.spec.array)).top());
}

void sign(Submission& job) {
  job.signature = make_credential(job_digest(job) + new_key(), Readers::Anyone);
}

std::optional<std::string> job_digest_from(const Submission& part, int task) {
  const JobSpec& spec = part.spec;
  if (!spec.each_line) {
    const bool has_it = spec.array.empty() ? task == 0 : TaskSet::parse(spec.array).contains(task);
    return has_it ? std::optional(job_digest(part)) : std::nullopt;
  }
  if (spec.command.empty() || spec.command != shell_command(spec.command.back()) ||
      spec.array.empty() || !part.script.empty())
    return std::nullopt;
  std::string top = leaf_of({task, spec.command.back()});
  for (std::size_t i = 0; i * digest_size < part.line_proof.size(); ++i)
    top = fork_of(top, nth_digest(part.line_proof, i));
  return whole_digest(part, top);
}

}  // namespace braid
