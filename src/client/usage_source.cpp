#include "client/usage_source.hpp"

#include <unistd.h>

#include "client/connection.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {

UsageSource usage_of(const RunDirectory& directory) {
  if (auto root = Connection::try_open(directory, std::chrono::seconds{20})) {
    if (!may_access(directory.usage(), R_OK))
      return {"-", memory_file(root->ask(FetchUsage{}).image)};
    for (const std::string& damage : root->ask(RefreshUsage{}))
      fmt::print(stderr, "braid: usage.h5 lacks the samples of {}\n", printable(damage));
  }
  if (!std::filesystem::exists(directory.usage())) {
    fail("there is no usage.h5 in {}; name a file, or its directory with --dir",
         directory.path().string());
  }
  return {directory.usage()};
}

}  // namespace braid
