#include "client/commands/commands.hpp"
#include "client/render.hpp"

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

}  // namespace braid::commands
