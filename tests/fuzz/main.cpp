// BRAID_FUZZ=TARGET fuzzer CORPUS [libFuzzer's options]. With no target, it lists them.
#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "fuzz/targets.hpp"

namespace {

void (*feed)(std::string_view) = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer gives the signature
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const braid::FuzzTargets targets = braid::all_targets();
  const auto chosen = targets.find(braid::variable("BRAID_FUZZ").value_or(""));
  if (chosen == targets.end() || *argc < 2) {
    for (const auto& [name, target] : targets) fmt::print("{}\n", name);
    std::exit(0);
  }
  feed = chosen->second.feed;
  int count = 0;
  for (const std::string& seed : chosen->second.seeds) {
    if (std::filesystem::is_directory((*argv)[1]))
      braid::write_file(fmt::format("{}/seed-{}", (*argv)[1], ++count), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    feed({bytes, size});
  } catch (const braid::Failure&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
