#include "global/payloads.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

std::string Payloads::of(const AttemptId& attempt) {
  constexpr std::size_t most_loaded = 8;
  std::erase_if(loaded_,
                [&](const Loaded& each) { return each.amendments != store_.amendments(); });
  auto found = std::ranges::find(loaded_, attempt.job, &Loaded::job);
  if (found == loaded_.end()) {
    // Single jobs pass through one place, and leave the arrays where they are.
    if (!loaded_.empty() && loaded_.back().submission.spec.array.empty()) loaded_.pop_back();
    if (loaded_.size() == most_loaded) loaded_.pop_front();
    Loaded& added =
        loaded_.emplace_back(attempt.job, store_.amendments(), store_.submission(attempt.job));
    Submission& submission = added.submission;
    if (submission.spec.each_line) {
      added.lines = split(std::exchange(submission.script, {}), '\n');
      submission.spec.array = std::string("0");  // a node needs to know only that it is an array
    } else {
      added.encoded = encode(submission);
    }
    found = std::prev(loaded_.end());
  }
  if (!found->submission.spec.each_line) return found->encoded;
  found->submission.spec.command = {"/bin/sh", "-c", found->lines.at(attempt.task - 1)};
  return encode(found->submission);
}

}  // namespace braid
