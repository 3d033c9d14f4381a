#include "common/protocol/cluster.hpp"

#include "common/protocol/files.hpp"
#include "common/protocol/serialization.hpp"

namespace braid {

template std::string encode(const RootOrder&);
template RootOrder decode(std::string_view);
template std::string encode(const LeaderReport&);
template LeaderReport decode(std::string_view);
template std::string encode(const NodeOrder&);
template NodeOrder decode(std::string_view);
template std::string encode(const KeeperOrder&);
template KeeperOrder decode(std::string_view);
template std::string encode(const NodeReport&);
template NodeReport decode(std::string_view);
template std::string encode(const StationMessage&);
template StationMessage decode(std::string_view);
template std::string encode(const Submission&);
template Submission decode(std::string_view);

std::string keeper_dialect() {
  return layout_of<std::variant<KeeperOrder, NodeReport, Submission, Dial, StepLaunch, StepOrder,
                                StepReport, FileRequest, FileReply>>();
}

bool dialects_agree(std::string_view a, std::string_view b) {
  for (; !a.empty() && !b.empty(); a.remove_prefix(1), b.remove_prefix(1)) {
    if (a.front() == ')') std::swap(a, b);
    for (int depth = 0; b.front() == ')' && a.size() > 1 && (depth > 0 || a.front() != ')');
         a.remove_prefix(1)) {
      if (a.front() == '(') ++depth;
      if (a.front() == ')') --depth;
    }
    if (a.front() != b.front()) return false;
  }
  return a.empty() && b.empty();
}

std::string rank_dialect() {
  return socket_name(
      "braid-ranks-" BRAID_VERSION,
      keeper_dialect() +
          layout_of<std::variant<RootOrder, LeaderReport, NodeOrder, RankReport, Layout>>());
}

}  // namespace braid
