// Unix users, and acting as one.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace braid {

struct User {
  uid_t id = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
};

/// Its number, if it has no name.
std::string user_name(uid_t id);
std::optional<uid_t> user_named(const std::string& name);
std::optional<gid_t> group_named(const std::string& name);

/// Nothing if this host does not know the user.
std::optional<User> user_with(uid_t id);

/// While it lives, a process that was started as root has only this user's rights. Its real user
/// stays root, so that user cannot signal it. For a process that is that user, it does nothing.
class Disguise {
 public:
  explicit Disguise(const User& user);
  ~Disguise();
  Disguise(const Disguise&) = delete;
  Disguise& operator=(const Disguise&) = delete;

  /// Lifts any that the process wears.
  static Disguise none();

  /// Enough to be seen as the user on a socket, with no look-up.
  static Disguise bare(uid_t id);

 private:
  std::optional<User> before_;
};

}  // namespace braid
