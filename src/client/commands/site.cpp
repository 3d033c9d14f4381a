#include <unistd.h>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "common/base/failure.hpp"
#include "common/os/process.hpp"

namespace braid::commands {

int clusters(Invocation& call) {
  call.parse_only({call.json_option()});
  fmt::print("{}", render(call.connect().ask(ListClusters{}), call.wants_json()));
  return 0;
}

int nodes(Invocation& call) {
  ListNodes request;
  call.parse_only(
      {clusters_option("list only these clusters' nodes", request.clusters), call.json_option()});
  fmt::print("{}", render(call.connect().ask(request), call.wants_json()));
  return 0;
}

int shares(Invocation& call) {
  call.parse_only({call.json_option()});
  fmt::print("{}", render(call.connect().ask(ListShares{}), call.wants_json()));
  return 0;
}

int usage(Invocation& call) {
  auto files = call.parse({call.json_option()}).operands;
  if (files.empty()) {
    const RunDirectory directory = call.directory();
    auto root = Connection::try_open(directory, std::chrono::seconds{20});
    if (root && !may_access(directory.usage(), R_OK)) {
      ::dup2(memory_file(root->ask(FetchUsage{}).image).get(), STDIN_FILENO);
      files.emplace_back("-");
    } else {
      for (const std::string& damage : root ? root->ask(RefreshUsage{}) : RefreshUsage::Reply{})
        fmt::print(stderr, "braid: usage.h5 lacks the samples of {}\n", damage);
      if (!std::filesystem::exists(directory.usage())) {
        fail("there is no usage.h5 in {}; name a file, or its directory with --dir",
             directory.path().string());
      }
      files.push_back(directory.usage());
    }
  }
  files.insert(files.begin(), {"braid-usage", call.wants_json() ? "json" : "table"});
  replace_process(installed("libexec/braid/braid-usage"), files);
}

}  // namespace braid::commands
