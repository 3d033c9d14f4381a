#include "global/service/known_users.hpp"

#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/os/users.hpp"

namespace braid {

std::optional<gid_t> operators_of(const Site& site) {
  if (!site.sharing || site.sharing->operators.empty()) return std::nullopt;
  const std::string& name = site.sharing->operators;
  const auto group = group_named(name);
  if (!group) fail("there is no group '{}'; [shared] operators names a Unix group", name);
  if (::group_member(*group) == 0 && ::getegid() != *group) {
    fail("user {} is not in the operators' group '{}'; add it, and start the site again",
         user_name(::geteuid()), name);
  }
  return group;
}

Caller KnownUsers::caller(uid_t id, std::optional<gid_t> operators, Time now) {
  const bool runs_the_site = id == 0 || id == ::geteuid();
  auto [found, is_new] = known_.try_emplace(id);
  Known& known = found->second;
  if (is_new || now - known.since > std::chrono::minutes{1}) {
    known = {user_name(id), {}, now};
    if (!runs_the_site) known.groups = user_with(id).value_or(User{}).groups;
  }
  return {id, known.name,
          runs_the_site || (operators && std::ranges::count(known.groups, *operators) > 0)};
}

}  // namespace braid
