// The root's line to its supervisor. Under a bare mpirun there is none, and nothing is said.
#pragma once

#include "common/os/files.hpp"
#include "common/protocol/supervision.hpp"

namespace braid {

class Overseer {
 public:
  /// Connects and waits for the brief, unless `socket` is empty.
  explicit Overseer(const std::string& socket);

  [[nodiscard]] const std::optional<Brief>& brief() const { return brief_; }

  /// Whether another world will follow this one.
  [[nodiscard]] bool is_there() const { return static_cast<bool>(socket_); }

  /// Whether it has been told to stop the site. It does not wait.
  bool wants_a_stop();

  void tell(const RootNews& news) const;

  /// Ends the root at once, and so the world. All that matters must have been committed.
  [[noreturn]] void end_world(const RootNews& news) const;

 private:
  Descriptor socket_;
  std::optional<Brief> brief_;
};

}  // namespace braid
