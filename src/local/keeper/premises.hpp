// What an attempt has on this node: its user, folders, cores and cgroup, between prolog and epilog.
//
// On a shared site the shepherd wears the disguise of the job's owner, so every file is opened with
// that user's rights. It lifts it only for hooks, cgroups, signals and readings.
#pragma once

#include "local/keeper/meter.hpp"
#include "local/keeper/shepherd.hpp"
#include "local/keeper/stage.hpp"

namespace braid {

class Premises {
 public:
  Premises(Shepherd& shepherd, const Run& run) : shepherd_(shepherd), run_(run) {}

  /// It may give the job another command. Throws a `Mishap` if the job is not to blame.
  void open(Submission& submission, Meter& meter);

  /// Kills what it leaves behind. It does nothing unless the premises were opened.
  void run_epilog(const Submission& submission);

  /// Takes the last readings. A stage stays, for its results.
  void close(Meter& meter);

  [[nodiscard]] pid_t start(const Command& command) const;
  void kill_all() const;
  [[nodiscard]] Bytes scratch_size() const;

  [[nodiscard]] const Quarters& quarters() const { return quarters_; }
  std::optional<Stage>& stage() { return stage_; }

 private:
  void take_owners_part(const Submission& submission);
  void furnish(Submission& submission);

  Shepherd& shepherd_;
  const Run& run_;
  Quarters quarters_;
  std::optional<Cgroup> cgroup_;
  std::optional<Stage> stage_;
  bool is_open_ = false;
};

}  // namespace braid
