// The accounts, what each has used, and whose turn it is.
//
// Where the site has accounts, a user's jobs hang below the account that they name. Where it has
// none, users come first and the names that they give hang below them, so naming more gains
// nothing.
#pragma once

#include <deque>
#include <map>

#include "common/job/attempt.hpp"
#include "common/protocol/views.hpp"
#include "common/site/site.hpp"
#include "global/core/ledger.hpp"

namespace braid {

/// One user's use of one account.
enum class ShareId : std::size_t {};

class ShareTree {
 public:
  explicit ShareTree(SharePolicy policy);

  /// The account for a job that names `requested`, or none. Fails if the site has no such account.
  [[nodiscard]] std::string account_for(const std::string& user,
                                        const std::string& requested) const;

  ShareId share_of(const std::string& user, const std::string& account);
  [[nodiscard]] const std::string& user_of(ShareId share) const { return *at(share).user; }
  [[nodiscard]] const std::string& account_of(ShareId share) const { return at(share).account; }

  /// Counts an attempt from its start until it is closed.
  void open(ShareId share, const Placement& placement, Time now);
  void close(ShareId share, const Placement& placement, Time end, Time now);
  void charge(ShareId share, double standard_cores, Time start, Time end, Time now);
  void add_pending(ShareId share, std::int64_t tasks);

  /// The most that an account, and those that it nests in, may ever hold.
  [[nodiscard]] Resources ceiling(const std::string& account) const;

  /// What the share's accounts may hold beside what they hold now.
  [[nodiscard]] Resources headroom(ShareId share) const;

  void set_contending(ShareId share, bool contending);

  /// The contending share that is furthest below its part, at each level from the top.
  std::optional<ShareId> neediest(Time now);

  std::vector<ShareView> views(const Resources& site, Time now);

 private:
  struct Node {
    Ledger ledger;
    Node* parent = nullptr;
    ShareId id{};
    std::string account;
    std::optional<std::string> user;  ///< Set on leaves.
    double weight = 1;
    Resources min;
    Resources max;
    Resources held;
    std::int64_t pending = 0;
    std::int64_t contenders = 0;  ///< Contending leaves at or below this node.
    std::map<std::pair<std::string, std::optional<std::string>>, Node*> children;
  };

  [[nodiscard]] const Node& at(ShareId share) const {
    return nodes_[static_cast<std::size_t>(share)];
  }
  Node& child(Node& parent, const std::string& account, const std::optional<std::string>& user);
  Node& account_node(const std::string& path);

  /// Calls `visit` on the share and on each node above it.
  template <class Visit>
  void upwards(ShareId share, Visit visit) {
    for (Node* node = &nodes_[static_cast<std::size_t>(share)]; node; node = node->parent)
      visit(*node);
  }

  SharePolicy policy_;
  std::vector<std::string> declared_;  ///< The site's accounts, and those that they nest in.
  std::deque<Node> nodes_;             ///< The first is the top.
};

}  // namespace braid
