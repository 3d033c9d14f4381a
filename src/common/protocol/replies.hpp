// The answers that any kind of request may get.
#pragma once

#include <string>

namespace braid {

struct Done {};

struct Refusal {
  std::string message;
};

}  // namespace braid
