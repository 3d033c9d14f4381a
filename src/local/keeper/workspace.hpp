// A shepherd's private folder on the node: its job's TMPDIR, script and host file.
#pragma once

#include <filesystem>

#include "common/job/attempt.hpp"

namespace braid {

class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { clear(); }

  /// Removes all of it. The next `open` begins afresh.
  void clear();

  /// Makes the attempt's scratch folder, and returns its path.
  std::filesystem::path open(const AttemptId& attempt);

  /// Removes the scratch folder and the script. Returns the space that the folder took.
  Bytes close();

  std::filesystem::path write_script(std::string_view text);

  /// A file with this text. Jobs that follow each other mostly want the same, so it is kept.
  std::filesystem::path host_file(const std::string& text);

  /// The disk space that the scratch folder takes.
  [[nodiscard]] Bytes scratch_size() const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  std::filesystem::path script_;
  std::string hosts_;
};

}  // namespace braid
