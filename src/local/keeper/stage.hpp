// A staged job's own folder on one node, and the `braid-files` that fills and empties it.
//
// The folder has the same path on all the job's nodes, as `mpirun` needs. Where nodes share their
// scratch space, the one that makes the folder brings the inputs, and the job's first takes over.
#pragma once

#include "common/protocol/cluster.hpp"
#include "common/protocol/files.hpp"
#include "local/keeper/job_start.hpp"

namespace braid {

class Stage {
 public:
  Stage(const Run& run, const Submission& submission);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  [[nodiscard]] std::filesystem::path directory() const { return folder_ / "work"; }

  /// Files in the folder, which are copied to the job's own as they grow.
  OutputFiles open_outputs();

  // These ask the porter for something. If they return true, its answer is to be awaited.
  bool begin(const std::string& keeper);
  bool finish(bool with_results, bool all_required);

  [[nodiscard]] int porter() const { return porter_->descriptor(); }
  void take_answer() { porter_->receive<Done>(); }

  /// Returns once the porter has gone.
  void dismiss_porter();

  /// Leaves the folder where it is, if it is this node's.
  void keep() { kept_ = true; }

  /// The space that it takes, if it is this node's.
  [[nodiscard]] Bytes size() const;

 private:
  [[nodiscard]] bool is_ours() const;
  [[nodiscard]] std::vector<std::string> expanded(std::vector<std::string> paths) const;

  const Run& run_;
  Submission job_;
  std::filesystem::path folder_;
  bool made_here_ = false;
  bool kept_ = false;
  std::vector<Spool> spools_;
  std::optional<FileCall> porter_;
  std::chrono::steady_clock::time_point begun_ = std::chrono::steady_clock::now();
};

}  // namespace braid
