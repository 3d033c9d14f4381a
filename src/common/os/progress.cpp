#include "common/os/progress.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace braid {

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::draw(double part, std::string_view words) const {
  constexpr int width = 30;
  if (!shown_) return;
  fmt::print(stderr, "\r[{:<{}}] {:3}% {}\x1b[K",
             std::string(static_cast<std::size_t>(part * width), '#'), width,
             static_cast<int>(100 * part), words);
}

}  // namespace braid
