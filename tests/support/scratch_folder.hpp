#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "common/base/failure.hpp"

namespace braid {

/// A folder that goes when the test does.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Makes any missing folders, and returns the file's path.
  std::filesystem::path write(const std::string& name, std::string_view bytes);

  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

/// The message with which `action` fails.
template <class Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "(it did not fail)";
}

}  // namespace braid
