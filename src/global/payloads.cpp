#include "global/payloads.hpp"

#include <algorithm>

#include "common/protocol/codec.hpp"

namespace braid {

Payloads::Loaded& Payloads::load(JobId job) {
  constexpr std::size_t most_loaded = 8;
  std::erase_if(loaded_,
                [&](const Loaded& each) { return each.amendments != store_.amendments(); });
  if (const auto found = std::ranges::find(loaded_, job, &Loaded::job); found != loaded_.end())
    return *found;

  // Single jobs pass through one place, and leave the arrays where they are.
  if (!loaded_.empty() && loaded_.back().submission.spec.array.empty()) loaded_.pop_back();
  if (loaded_.size() == most_loaded) loaded_.pop_front();
  Loaded& added = loaded_.emplace_back(job, store_.amendments(), store_.submission(job));
  Submission& submission = added.submission;
  if (!submission.spec.each_line) {
    added.bytes = encode(submission);
    return added;
  }
  added.bytes = std::exchange(submission.script, {});
  // A node needs to know only that it is an array.
  added.lines = command_lines(added.bytes, std::exchange(submission.spec.array, std::string("0")));
  if (!submission.signature.empty()) added.tree.emplace(added.lines);
  return added;
}

std::string Payloads::of(const AttemptId& attempt) {
  Loaded& job = load(attempt.job);
  if (!job.submission.spec.each_line) return job.bytes;
  const auto line = std::ranges::lower_bound(job.lines, attempt.task, {}, &CommandLine::number);
  job.submission.spec.command = shell_command(line->text);
  if (job.tree) job.submission.line_proof = job.tree->proof(line - job.lines.begin());
  return encode(job.submission);
}

}  // namespace braid
