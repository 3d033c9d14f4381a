#include "common/protocol/cluster.hpp"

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

}  // namespace braid
