// A client's connection to the root.
#pragma once

#include <functional>

#include "common/protocol/client.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

class Connection {
 public:
  /// Fails, saying how to start one, if no scheduler is running.
  explicit Connection(const RunDirectory& directory);

  /// Nothing if no scheduler is running on this host.
  static std::optional<Connection> try_open(const RunDirectory& directory);

  /// Blocks until the reply is there. A refusal becomes a `Failure`.
  /// `meanwhile` is called a few times a second until then.
  template <class Request>
  typename Request::Reply ask(Request request, const std::function<void()>& meanwhile = {}) {
    return std::get<typename Request::Reply>(exchange(std::move(request), meanwhile));
  }

 private:
  explicit Connection(Descriptor socket) : socket_(std::move(socket)) {}
  ClientReply exchange(const ClientRequest& request, const std::function<void()>& meanwhile);

  Descriptor socket_;
};

}  // namespace braid
