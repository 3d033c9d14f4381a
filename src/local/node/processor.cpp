#include "local/node/processor.hpp"

#include <algorithm>
#include <fstream>

#include "common/base/text.hpp"

namespace braid {

std::vector<std::string> processor_flags() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (!line.starts_with("flags") && !line.starts_with("Features")) continue;
    auto flags = words(line.substr(line.find(':') + 1));
    std::ranges::sort(flags);
    return flags;
  }
  return {};
}

std::optional<std::string> blas_kernel_for(const std::vector<std::string>& flags) {
  const auto has = [&](auto... wanted) { return ((std::ranges::count(flags, wanted) > 0) && ...); };
  if (has("avx512f", "avx512vl", "avx512dq", "avx512bw")) return "SkylakeX";
  if (has("avx2", "fma")) return "Haswell";
  if (has("avx")) return "Sandybridge";
  if (has("sse4_2")) return "Nehalem";
  return std::nullopt;
}

}  // namespace braid
