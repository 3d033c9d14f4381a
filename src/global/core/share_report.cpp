#include "global/core/share_report.hpp"

#include <algorithm>
#include <cmath>

#include "global/core/entitlement.hpp"

namespace braid {
namespace {

std::size_t index_of(ShareId id) { return static_cast<std::size_t>(id); }

/// The amount without what rounding has added to it or taken from it.
double tidy(double amount) { return std::round(amount * 1e9) / 1e9; }

/// Each share's part of its parent's, in proportion to `amount` among its siblings.
template <class Amount>
std::vector<double> nested_parts(const ShareTree& shares, Amount amount) {
  std::vector<double> parts(shares.all().size());
  parts.front() = 1;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    double sum = 0;
    for (const ShareId child : shares.all()[i].children) sum += amount(child);
    for (const ShareId child : shares.all()[i].children) {
      parts[index_of(child)] = sum > 0 ? parts[i] * amount(child) / sum : 0;
    }
  }
  return parts;
}

ShareView view_of(const ShareTree& shares, ShareId id, const Use& entitled, Time now) {
  const Share& share = shares[id];
  const Use held = shares.parts_of(share.ledger.rate());
  const auto [cores, memory, scratch, gpus] = entitled;
  ShareView view{.account = share.account,
                 .user = share.user,
                 .weight = share.weight,
                 .entitlement = tidy(cores / static_cast<double>(shares.capacity().cores)),
                 .entitled_cores = tidy(cores),
                 .entitled_memory = static_cast<Bytes>(memory + 1e-3),
                 .entitled_scratch = static_cast<Bytes>(scratch + 1e-3),
                 .entitled_gpus = tidy(gpus),
                 .dominant_share = tidy(dominant(held)),
                 .usage = share.ledger.used(now - shares.policy().window, now).front(),
                 .running_cores = share.held.cores,
                 .pending = share.pending,
                 .held = share.held};
  const auto most = std::ranges::max_element(held, {}, tidy) - held.begin();
  if (view.dominant_share > 0) view.dominant_resource = resource_kinds.at(most).name;
  return view;
}

}  // namespace

std::vector<ShareView> share_views(const ShareTree& shares, Time now) {
  const auto used = [&](ShareId id) {
    return dominant(shares.used(id, now - shares.policy().window, now));
  };
  const auto steady = entitlements(shares, [](ShareId) { return true; });
  const auto active =
      entitlements(shares, [&](ShareId id) { return shares[id].pending > 0 || used(id) > 0; });
  const auto usage_parts = nested_parts(shares, used);
  const auto fair_parts =
      nested_parts(shares, [&](ShareId id) { return active[index_of(id)].front(); });

  // A user at a maximum is not kept waiting by others' use, and neither is one on an unused site.
  double behind = 0;
  for (std::size_t i = 0; i < usage_parts.size() && used(whole_site) > 0; ++i) {
    const ShareId id{i};
    // Where the site has no accounts, how users divide their own parts is their own affair.
    const bool is_user = shares[whole_site].has_accounts
                             ? shares[id].user.has_value()
                             : id != whole_site && shares[id].parent == whole_site;
    if (is_user && shares[id].contends && !shares.at_job_limit(id) &&
        shares.headroom(id).cores > 0) {
      behind += std::max(0.0, fair_parts[i] - usage_parts[i]);
    }
  }

  std::vector<ShareView> rows;
  for (std::vector to_visit{whole_site}; !to_visit.empty();) {
    const ShareId id = to_visit.back();
    to_visit.pop_back();
    const Share& share = shares[id];
    const Share& parent = shares[share.parent];
    if (id != whole_site && (parent.children.size() > 1 || parent.account != share.account)) {
      ShareView& view = rows.emplace_back(view_of(shares, id, steady[index_of(id)], now));
      view.usage_share = tidy(usage_parts[index_of(id)]);
      view.fair_share = tidy(fair_parts[index_of(id)]);
      view.distance = tidy(view.usage_share - view.fair_share);
      view.site_fairness = tidy(1 - behind);
    }
    const auto below =
        to_visit.insert(to_visit.end(), share.children.begin(), share.children.end());
    std::ranges::sort(below, to_visit.end(), std::greater{}, [&](ShareId child) {
      return std::tie(shares[child].account, shares[child].user);
    });
  }
  return rows;
}

}  // namespace braid
