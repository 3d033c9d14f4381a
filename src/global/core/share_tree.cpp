#include "global/core/share_tree.hpp"

#include <algorithm>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {

bool nests_in(std::string_view account, std::string_view outer) {
  return account.starts_with(outer) &&
         (account.size() == outer.size() || account[outer.size()] == '/');
}

ShareTree::ShareTree(Policy policy) : policy_(std::move(policy)) {
  shares_.push_back({.max = unbounded, .ledger = Ledger(policy_.window)});
  for (const auto& account : policy_.accounts) {
    const ShareId id = account_share(account.name);
    Share& share = at(id);
    share.weight = account.weight;
    share.min = with_declared({}, account.min);
    share.min_cluster = account.min_cluster;
    share.max = with_declared(unbounded, account.max);
    if (share.min != Resources{}) guaranteed_.push_back(id);
  }
  for (const Share& share : std::span(shares_).subspan(1)) {
    declared_.push_back(share.account);
    at(share.parent).has_accounts = true;
  }
}

std::string ShareTree::account_for(const std::string& user, const std::string& requested) const {
  if (requested.empty()) {
    for (const auto& account : policy_.accounts) {
      if (std::ranges::count(account.users, user) > 0) return account.name;
    }
    return user;
  }
  if (declared_.empty() || requested == user || std::ranges::count(declared_, requested) > 0)
    return requested;
  fail("there is no account '{}'; the nearest is '{}', and braid shares lists them all", requested,
       nearest(requested, declared_));
}

ShareId ShareTree::child(ShareId parent, const std::string& account,
                         const std::optional<std::string>& user) {
  const auto [found, is_new] =
      by_name_.try_emplace({parent, account, user}, ShareId{shares_.size()});
  if (is_new) {
    at(parent).children.push_back(found->second);
    shares_.push_back({.parent = parent,
                       .account = account,
                       .user = user,
                       .max = unbounded,
                       .ledger = Ledger(policy_.window)});
  }
  return found->second;
}

ShareId ShareTree::account_share(const std::string& path) {
  ShareId id = whole_site;
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    id = child(id, path.substr(0, end), std::nullopt);
  }
  return id;
}

void ShareTree::limit_jobs(ShareId leaf, const std::string& scope, std::optional<int> most) {
  if (!most) return;
  const auto [found, is_new] = quota_of_.try_emplace({scope, *at(leaf).user}, quotas_.size());
  if (is_new) quotas_.push_back({*most});
  at(leaf).quotas.push_back(found->second);
}

ShareId ShareTree::share_of(const std::string& user, const std::string& account) {
  const std::size_t known = shares_.size();
  const ShareId leaf = child(account_share(declared_.empty() ? user : account), account, user);
  if (shares_.size() == known) return leaf;

  limit_jobs(leaf, "", policy_.max_jobs_per_user);
  for (const auto& config : policy_.accounts) {
    if (!nests_in(account, config.name)) continue;
    limit_jobs(leaf, config.name, config.max_jobs_per_user);
    at(leaf).preemptible |= config.preemptible;
  }
  return leaf;
}

void ShareTree::set_capacity(const Resources& capacity, double standard_cores) {
  capacity_ = capacity;
  part_per_unit_ = use_at(1, capacity);
  part_per_unit_[0] = standard_cores;
  for (double& amount : part_per_unit_) amount = amount > 0 ? 1 / amount : 0;
}

Use ShareTree::parts_of(Use use) const {
  for (std::size_t i = 0; i < use.size(); ++i) use[i] *= part_per_unit_[i];
  return use;
}

void ShareTree::hold(ShareId id, const std::string& cluster, const Resources& amount, int sign) {
  for (const std::size_t quota : at(id).quotas) quotas_[quota].running += sign;
  upwards(id, [&](Share& share) {
    share.held += amount * sign;
    if (!share.min_cluster || share.min_cluster == cluster) share.held_for_min += amount * sign;
  });
}

void ShareTree::open(ShareId id, const std::string& cluster, const Placement& placement, Time now) {
  hold(id, cluster, placement.resources, 1);
  const Use rate = use_at(placement.speed, placement.resources);
  upwards(id, [&](Share& share) { share.ledger.open(rate, placement.start, now); });
}

void ShareTree::close(ShareId id, const std::string& cluster, const Placement& placement, Time end,
                      Time now) {
  hold(id, cluster, placement.resources, -1);
  const Use rate = use_at(placement.speed, placement.resources);
  upwards(id, [&](Share& share) { share.ledger.close(rate, end, now); });
}

void ShareTree::charge(ShareId id, const Use& rate, Time start, Time end, Time now) {
  upwards(id, [&](Share& share) { share.ledger.charge(rate, start, end, now); });
}

Resources ShareTree::ceiling(const std::string& account) const {
  Resources room = unbounded;
  for (const auto& config : policy_.accounts) {
    if (nests_in(account, config.name)) room = least_of(room, with_declared(room, config.max));
  }
  return room;
}

Resources ShareTree::headroom(ShareId id) const {
  Resources room = unbounded;
  for (; id != whole_site; id = (*this)[id].parent) {
    const Share& share = (*this)[id];
    for (const auto& [name, amount, in_bytes] : resource_kinds) {
      if (share.max.*amount == no_bound) continue;
      room.*amount =
          std::clamp<std::int64_t>(share.max.*amount - share.held.*amount, 0, room.*amount);
    }
  }
  return room;
}

bool ShareTree::at_job_limit(ShareId id) const {
  return std::ranges::any_of((*this)[id].quotas, [&](std::size_t quota) {
    return quotas_[quota].running >= quotas_[quota].most;
  });
}

void ShareTree::add_pending(ShareId id, std::int64_t tasks, double core_seconds_each) {
  upwards(id, [&](Share& share) {
    share.pending += tasks;
    share.backlog =
        share.pending == 0 ? 0 : share.backlog + (static_cast<double>(tasks) * core_seconds_each);
  });
}

void ShareTree::set_contending(ShareId id, bool contending) {
  while (std::exchange(at(id).contends, contending) != contending && id != whole_site) {
    Share& parent = at(at(id).parent);
    if (contending) {
      parent.contenders.push_back(id);
    } else {
      std::erase(parent.contenders, id);
    }
    if (parent.contenders.size() < 2) parent.contested_since.reset();
    contending = !parent.contenders.empty();
    id = at(id).parent;
  }
}

void ShareTree::date_contest(ShareId id, Time time) {
  Share& share = at(id);
  if (share.contenders.size() >= 2 && !share.contested_since) share.contested_since = time;
}

}  // namespace braid
