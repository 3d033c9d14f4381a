#include "common/protocol/supervision.hpp"

#include "common/protocol/serialization.hpp"

namespace braid {

template std::string encode(const SupervisorOrder&);
template SupervisorOrder decode(std::string_view);
template std::string encode(const RootNews&);
template RootNews decode(std::string_view);

}  // namespace braid
