// The accounts: what each may hold, holds now and has used.
//
// Where the site has accounts, a user's jobs hang below the account that they name. Where it has
// none, users come first and the names that they give hang below them, so naming more gains
// nothing.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/site/site.hpp"
#include "global/core/ledger.hpp"

namespace braid {

/// An account, or one user's use of one. A parent's id is lower than its children's.
enum class ShareId : std::size_t {};

inline constexpr ShareId whole_site{0};

struct Share {
  ShareId parent{};
  std::string account;
  std::optional<std::string> user;  ///< Set on leaves.
  std::vector<ShareId> children;
  bool has_accounts = false;  ///< Whether the site file nests accounts in it.

  double weight = 1;
  Resources min;
  std::optional<std::string> min_cluster;
  Resources max;
  bool preemptible = false;
  std::vector<std::size_t> quotas;  ///< The limits on its user's running jobs.

  Ledger ledger;
  Resources held;
  Resources held_for_min;               ///< On `min_cluster`, if it has one.
  std::int64_t pending = 0;             ///< Tasks.
  double backlog = 0;                   ///< The core-seconds that those tasks ask for.
  bool contends = false;                ///< Whether a job at or below it is ready to start.
  std::vector<ShareId> contenders;      ///< The children that contend.
  std::optional<Time> contested_since;  ///< Since when at least two of them have, without a break.
};

class ShareTree {
 public:
  explicit ShareTree(Policy policy);

  /// The account for a job that names `requested`, or none. Fails if the site has no such account.
  [[nodiscard]] std::string account_for(const std::string& user,
                                        const std::string& requested) const;
  ShareId share_of(const std::string& user, const std::string& account);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const std::vector<Share>& all() const { return shares_; }
  const Share& operator[](ShareId id) const { return shares_[static_cast<std::size_t>(id)]; }

  /// Those that have a minimum.
  [[nodiscard]] const std::vector<ShareId>& guaranteed() const { return guaranteed_; }

  /// What the site has, with its cores both as they are and as standard cores.
  void set_capacity(const Resources& capacity, double standard_cores);
  [[nodiscard]] const Resources& capacity() const { return capacity_; }

  /// Each amount as a part of what the site has.
  [[nodiscard]] Use parts_of(Use use) const;

  /// The share's use of each resource since then, in seconds of all that the site has.
  [[nodiscard]] Use used(ShareId id, Time since, Time now) const {
    return parts_of((*this)[id].ledger.used(since, now));
  }

  /// Counts an attempt on `cluster` from its start until it is closed.
  void open(ShareId id, const std::string& cluster, const Placement& placement, Time now);
  void close(ShareId id, const std::string& cluster, const Placement& placement, Time end,
             Time now);
  void charge(ShareId id, const Use& rate, Time start, Time end, Time now);

  /// The most that an account, and those that it nests in, may ever hold.
  [[nodiscard]] Resources ceiling(const std::string& account) const;

  /// What the share's accounts may hold beside what they hold now.
  [[nodiscard]] Resources headroom(ShareId id) const;
  [[nodiscard]] bool at_job_limit(ShareId id) const;

  void add_pending(ShareId id, std::int64_t tasks, double core_seconds_each);
  void set_contending(ShareId id, bool contending);

  /// Dates a contest among the share's children from `time`, unless it has a date.
  void date_contest(ShareId id, Time time);

 private:
  struct Quota {
    int most = 0;
    int running = 0;
  };

  Share& at(ShareId id) { return shares_[static_cast<std::size_t>(id)]; }
  ShareId child(ShareId parent, const std::string& account, const std::optional<std::string>& user);
  ShareId account_share(const std::string& path);
  void limit_jobs(ShareId leaf, const std::string& scope, std::optional<int> most);
  void hold(ShareId id, const std::string& cluster, const Resources& amount, int sign);

  /// Calls `visit` on the share and on each above it.
  template <class Visit>
  void upwards(ShareId id, Visit visit) {
    for (; id != whole_site; id = at(id).parent) visit(at(id));
    visit(at(whole_site));
  }

  Policy policy_;
  std::vector<std::string> declared_;  ///< The site's accounts, and those that they nest in.
  std::vector<Share> shares_;
  std::map<std::tuple<ShareId, std::string, std::optional<std::string>>, ShareId> by_name_;
  std::vector<ShareId> guaranteed_;
  std::vector<Quota> quotas_;
  std::map<std::pair<std::string, std::string>, std::size_t> quota_of_;  ///< By account and user.
  Resources capacity_;
  Use part_per_unit_{};
};

/// Whether `account` is `outer`, or nests in it.
bool nests_in(std::string_view account, std::string_view outer);

/// The largest of the parts.
inline double dominant(const Use& parts) { return std::ranges::max(parts); }

}  // namespace braid
