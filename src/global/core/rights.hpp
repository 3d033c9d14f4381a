// What a caller may do. On a site that is not shared, the only caller is an operator.
#pragma once

#include "common/job/job.hpp"
#include "common/site/site.hpp"

namespace braid {

struct Caller {
  std::uint32_t id = 0;
  std::string name;
  bool is_operator = false;

  [[nodiscard]] bool manages_jobs_of(const std::string& user) const {
    return is_operator || name == user;
  }
};

/// Fails unless the caller is listed in the account or in one that it nests in. A user's own login
/// is an account of theirs, and where none is declared so is any other name.
void check_account(const Policy& policy, const Caller& caller, const std::string& account);

/// Fails if the change is one that only an operator may make.
void check_change(const Caller& caller, const JobSpec& old, const JobSpec& spec, bool is_running);

}  // namespace braid
