#include "common/protocol/client.hpp"

#include "common/protocol/serialization.hpp"

namespace braid {

template std::string encode(const Asked&);
template Asked decode(std::string_view);
template std::string encode(const ClientReply&);
template ClientReply decode(std::string_view);

}  // namespace braid
