// What a job waits for, as --dependency spells it.
#pragma once

#include "common/job/job.hpp"

namespace braid {

struct Condition {
  enum class Kind : std::uint8_t {
    After,       ///< The parent has started, or was cancelled.
    AfterAny,    ///< It has ended.
    AfterOk,     ///< It has completed.
    AfterNotOk,  ///< It has ended in any other way.
    AfterCorr,   ///< For each task: the parent's task of the same index has completed.
    Singleton,   ///< The user's earlier jobs of this name have ended.
  };

  Kind kind = Kind::AfterAny;
  JobId parent{};
  std::optional<int> task;  ///< Nothing for the whole job.

  [[nodiscard]] JobRef ref() const { return {parent, task ? std::to_string(*task) : ""}; }
};

struct Dependency {
  std::vector<Condition> conditions;
  bool any = false;  ///< Whether one is enough.
};

/// Reads "afterok:12:13_4,singleton" or "afterok:12?afternotok:13". Empty text has no conditions.
Dependency parse_dependency(std::string_view text);

}  // namespace braid
