// What a node is sent to run a task.
#pragma once

#include <list>

#include "common/trust/signature.hpp"
#include "global/store/store.hpp"

namespace braid {

/// An array's tasks start one after another, so the last few jobs are kept at hand.
class Payloads {
 public:
  explicit Payloads(Store& store) : store_(store) {}

  /// An encoded `Submission`. Of a file of command lines, it has only the task's own.
  std::string of(const AttemptId& attempt);

 private:
  struct Loaded {
    JobId job{};
    std::int64_t amendments = 0;
    Submission submission;
    std::string bytes;  ///< The submission encoded, or the file that `lines` point into.
    std::vector<CommandLine> lines;
    std::optional<LineTree> tree;
  };

  Loaded& load(JobId job);

  Store& store_;
  std::list<Loaded> loaded_;
};

}  // namespace braid
