// A progress bar on standard error, if that is a terminal. It is wiped out at the end.
#pragma once

#include <unistd.h>

#include <string_view>

namespace braid {

class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  [[nodiscard]] bool is_shown() const { return shown_; }
  void draw(double part, std::string_view words = "") const;

 private:
  bool shown_ = ::isatty(STDERR_FILENO) != 0;
};

}  // namespace braid
