#include "common/os/users.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "common/base/failure.hpp"

namespace braid {
namespace {

bool act_as(const User& user) {
  return ::seteuid(0) == 0 && ::setgroups(user.groups.size(), user.groups.data()) == 0 &&
         ::setegid(user.group) == 0 && ::seteuid(user.id) == 0 && ::geteuid() == user.id;
}

}  // namespace

std::string user_name(uid_t id) {
  const passwd* entry = ::getpwuid(id);
  return entry != nullptr ? entry->pw_name : std::to_string(id);
}

std::optional<uid_t> user_named(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  return entry != nullptr ? std::optional(entry->pw_uid) : std::nullopt;
}

std::optional<gid_t> group_named(const std::string& name) {
  const group* entry = ::getgrnam(name.c_str());
  return entry != nullptr ? std::optional(entry->gr_gid) : std::nullopt;
}

std::optional<User> user_with(uid_t id) {
  const passwd* entry = ::getpwuid(id);
  if (entry == nullptr) return std::nullopt;
  const std::string name = entry->pw_name;
  User user{id, entry->pw_gid};
  int count = 64;
  for (bool is_whole = false; !is_whole;) {
    user.groups.resize(count);
    is_whole = ::getgrouplist(name.c_str(), user.group, user.groups.data(), &count) >= 0;
  }
  user.groups.resize(count);
  return user;
}

Disguise::Disguise(const User& user) {
  if (user.id == ::geteuid()) return;
  User before{::geteuid(), ::getegid(), std::vector<gid_t>(::getgroups(0, nullptr))};
  std::ignore = ::getgroups(static_cast<int>(before.groups.size()), before.groups.data());
  if (!act_as(user)) {
    act_as(before);
    fail("cannot act as user {}", user.id);
  }
  before_ = std::move(before);
}

Disguise::~Disguise() { invariant(!before_ || act_as(*before_), "a disguise comes off"); }

Disguise Disguise::none() { return Disguise({::getuid(), ::getgid()}); }

Disguise Disguise::bare(uid_t id) {
  constexpr gid_t no_group = 65534;
  return Disguise({id, no_group});
}

}  // namespace braid
