#include "common/job/resources.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace braid {

std::string describe(const ResourceKind& kind, std::int64_t amount) {
  if (kind.in_bytes) return fmt::format("{} of {}", format_size(amount), kind.name);
  return counted(amount, kind.name.substr(0, kind.name.size() - 1));
}

}  // namespace braid
