#include "global/core/share_tree.hpp"

#include <limits>
#include <ranges>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

/// A start counts as this much use at once, so that within one pass accounts take turns.
constexpr double head_start_seconds = 1;

Resources unlimited() {
  Resources all;
  for (const auto& kind : resource_kinds)
    all.*kind.amount = std::numeric_limits<std::int64_t>::max();
  return all;
}

void narrow(Resources& room, const Resources& limit) {
  for (const auto& kind : resource_kinds) {
    room.*kind.amount = std::clamp<std::int64_t>(limit.*kind.amount, 0, room.*kind.amount);
  }
}

double dominant_share(const Resources& held, const Resources& site) {
  double most = 0;
  for (const auto& kind : resource_kinds) {
    if (site.*kind.amount == 0) continue;
    most = std::max(
        most, static_cast<double>(held.*kind.amount) / static_cast<double>(site.*kind.amount));
  }
  return most;
}

}  // namespace

ShareTree::ShareTree(SharePolicy policy) : policy_(std::move(policy)) {
  nodes_.push_back({.ledger = Ledger(policy_.window), .max = unlimited()});
  for (const auto& account : policy_.accounts) {
    Node& node = account_node(account.name);
    node.weight = account.weight;
    node.min = with_declared({}, account.min);
    node.max = with_declared(unlimited(), account.max);
  }
  for (const Node& node : nodes_) {
    if (node.parent != nullptr) declared_.push_back(node.account);
  }
}

std::string ShareTree::account_for(const std::string& user, const std::string& requested) const {
  if (requested.empty()) {
    for (const auto& account : policy_.accounts) {
      if (std::ranges::count(account.users, user) > 0) return account.name;
    }
    return user;
  }
  if (declared_.empty() || std::ranges::count(declared_, requested) > 0) return requested;
  fail("there is no account '{}'; the nearest is '{}', and braid shares lists them all", requested,
       nearest(requested, declared_));
}

ShareTree::Node& ShareTree::child(Node& parent, const std::string& account,
                                  const std::optional<std::string>& user) {
  Node*& found = parent.children[{account, user}];
  if (found == nullptr) {
    nodes_.push_back({.ledger = Ledger(policy_.window),
                      .parent = &parent,
                      .id = ShareId{nodes_.size()},
                      .account = account,
                      .user = user,
                      .max = unlimited()});
    found = &nodes_.back();
  }
  return *found;
}

ShareTree::Node& ShareTree::account_node(const std::string& path) {
  Node* node = &nodes_.front();
  for (const auto& part : split(path, '/')) {
    node = &child(*node, node->parent != nullptr ? node->account + "/" + part : part, std::nullopt);
  }
  return *node;
}

ShareId ShareTree::share_of(const std::string& user, const std::string& account) {
  return child(account_node(declared_.empty() ? user : account), account, user).id;
}

void ShareTree::open(ShareId share, const Placement& placement, Time now) {
  upwards(share, [&](Node& node) {
    node.held += placement.resources;
    node.ledger.open(placement.standard_cores(), placement.start, now);
  });
}

void ShareTree::close(ShareId share, const Placement& placement, Time end, Time now) {
  upwards(share, [&](Node& node) {
    node.held -= placement.resources;
    node.ledger.close(placement.standard_cores(), end, now);
  });
}

void ShareTree::charge(ShareId share, double standard_cores, Time start, Time end, Time now) {
  upwards(share, [&](Node& node) { node.ledger.charge(standard_cores, start, end, now); });
}

void ShareTree::add_pending(ShareId share, std::int64_t tasks) {
  upwards(share, [&](Node& node) { node.pending += tasks; });
}

Resources ShareTree::ceiling(const std::string& account) const {
  Resources room = unlimited();
  for (const auto& config : policy_.accounts) {
    if ((account + "/").starts_with(config.name + "/"))
      narrow(room, with_declared(room, config.max));
  }
  return room;
}

Resources ShareTree::headroom(ShareId share) const {
  Resources room = unlimited();
  for (const Node* node = &at(share); node != nullptr; node = node->parent) {
    narrow(room, node->max - node->held);
  }
  return room;
}

void ShareTree::set_contending(ShareId share, bool contending) {
  const std::int64_t change = (contending ? 1 : 0) - at(share).contenders;
  upwards(share, [&](Node& node) { node.contenders += change; });
}

std::optional<ShareId> ShareTree::neediest(Time now) {
  Node* node = &nodes_.front();
  if (node->contenders == 0) return std::nullopt;
  const auto standing = [now](Node* each) {
    const double used = each->ledger.used(now) + (each->ledger.rate() * head_start_seconds);
    return std::tuple(within(each->min, each->held), used / each->weight, -each->weight);
  };
  while (!node->user) {
    auto contending = node->children | std::views::values |
                      std::views::filter([](const Node* each) { return each->contenders > 0; });
    node = *std::ranges::min_element(contending, {}, standing);
  }
  return node->id;
}

std::vector<ShareView> ShareTree::views(const Resources& site, Time now) {
  std::vector<ShareView> rows;
  const double all_used = nodes_.front().ledger.used(now);
  std::vector<std::pair<Node*, double>> to_visit{{&nodes_.front(), 1.0}};
  while (!to_visit.empty()) {
    const auto [node, entitlement] = to_visit.back();
    to_visit.pop_back();
    const Node* parent = node->parent;
    if (parent != nullptr && (parent->children.size() > 1 || parent->account != node->account)) {
      const double used = node->ledger.used(now);
      rows.push_back({node->account, node->user, node->weight, entitlement, used,
                      all_used > 0 ? used / all_used : 0, dominant_share(node->held, site),
                      node->held.cores, node->pending});
    }
    double weights = 0;
    for (const auto& [key, below] : node->children) weights += below->weight;
    for (const auto& [key, below] : std::views::reverse(node->children)) {
      to_visit.emplace_back(below, entitlement * below->weight / weights);
    }
  }
  return rows;
}

}  // namespace braid
