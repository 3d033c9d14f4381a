// What a job's owner signs on a shared site: what runs, where, and which files it touches.
//
// Signed jobs wait in the store across upgrades, so these digests must never change. What `braid
// update` can change is left out.
#pragma once

#include "common/job/command_lines.hpp"

namespace braid {

/// The part that is in the spec.
std::string work_digest(const JobSpec& spec);

/// A hash tree over an --each-line job's commands, so that a node can check one without the rest.
class LineTree {
 public:
  explicit LineTree(const std::vector<CommandLine>& lines);

  [[nodiscard]] const std::string& top() const { return levels_.back(); }

  /// For the line at this position.
  [[nodiscard]] std::string proof(std::size_t position) const;

 private:
  std::vector<std::string> levels_;  ///< Digests end to end, from the lines' up.
};

/// Of a job as it is submitted.
std::string job_digest(const Submission& job);

/// Signs its digest, followed by a random key that tells it from the same job submitted again.
void sign(Submission& job);

/// The same digest, from what a node is sent for one task. Nothing if the job has no such task.
std::optional<std::string> job_digest_from(const Submission& part, int task);

}  // namespace braid
