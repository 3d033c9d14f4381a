// Something that is done when a scope ends, however it ends.
#pragma once

#include <utility>

namespace braid {

template <class Action>
class Cleanup {
 public:
  explicit Cleanup(Action action) : action_(std::move(action)) {}
  ~Cleanup() { action_(); }
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;

 private:
  Action action_;
};

}  // namespace braid
