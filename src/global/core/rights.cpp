#include "global/core/rights.hpp"

#include "common/base/failure.hpp"
#include "global/core/share_tree.hpp"

namespace braid {

void check_account(const Policy& policy, const Caller& caller, const std::string& account) {
  const auto lists_caller = [&](const AccountConfig& each) {
    return nests_in(account, each.name) && std::ranges::count(each.users, caller.name) > 0;
  };
  const auto declares_it = [&](const AccountConfig& each) { return nests_in(each.name, account); };
  if (caller.is_operator || std::ranges::any_of(policy.accounts, lists_caller) ||
      std::ranges::none_of(policy.accounts, declares_it))
    return;
  fail("{} is not in account '{}'; an operator can list you under its users", caller.name, account);
}

void check_change(const Caller& caller, const JobSpec& old, const JobSpec& spec, bool is_running) {
  if (caller.is_operator) return;
  if (old.held_by_operator && !spec.held)
    fail("an operator has held this job, and must release it");
  // Otherwise a job could backfill as a short one, and then stay.
  const auto limit_of = [](const JobSpec& each) {
    return each.request.time_limit.value_or(Duration::max());
  };
  if (is_running && limit_of(spec) > limit_of(old))
    fail("only an operator can raise the time limit of a running job");
}

}  // namespace braid
