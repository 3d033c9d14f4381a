#include "local/node/gpus.hpp"

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {

std::vector<std::string> gpus_in(std::string_view listing,
                                 const std::optional<std::string>& visible) {
  constexpr std::string_view before_uuid = "(UUID: ";
  std::vector<std::string> uuids;
  bool divided = false;
  for (const std::string& line : split(listing, '\n')) {
    const auto at = line.find(before_uuid);
    if (at == std::string::npos) continue;
    const auto from = at + before_uuid.size();
    std::string uuid = line.substr(from, line.find(')', from) - from);
    if (uuid.starts_with("MIG-") && !uuids.empty() && uuids.back().starts_with("GPU-")) {
      uuids.pop_back();
      divided = true;
    }
    uuids.push_back(std::move(uuid));
  }

  if (visible && !uuids.empty()) {
    // As for CUDA, the list ends at the first entry that names no GPU.
    std::vector<std::string> listed;
    for (const std::string& entry : split(*visible, ',')) {
      const std::string_view name = trim(entry);
      if (to_number<std::size_t>(name).value_or(SIZE_MAX) >= uuids.size() &&
          !name.starts_with("GPU-") && !name.starts_with("MIG-"))
        break;
      listed.emplace_back(name);
    }
    return listed;
  }
  // Programs expect numbers, but an instance has none.
  for (std::size_t i = 0; !divided && i < uuids.size(); ++i) uuids[i] = std::to_string(i);
  return uuids;
}

std::vector<std::string> detect_gpus() {
  const Environment environment = Environment::current();
  try {
    const Captured listing = capture({{"nvidia-smi", "-L"}, environment}, std::chrono::minutes{1});
    return gpus_in(listing.output, environment.get("CUDA_VISIBLE_DEVICES"));
  } catch (const Failure&) {
    return {};  // the driver is not installed
  }
}

}  // namespace braid
