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
  return socket_name(
      "keeper", layout_of<std::variant<KeeperOrder, NodeReport, Submission, StepLaunch, StepOrder,
                                       StepReport, FileRequest, FileReply>>());
}

std::string rank_dialect() {
  return socket_name(
      keeper_dialect(),
      layout_of<std::variant<RootOrder, LeaderReport, NodeOrder, RankReport, Layout>>());
}

}  // namespace braid
