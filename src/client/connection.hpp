// A client's connection to the root.
#pragma once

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
  template <class Request>
  typename Request::Reply ask(Request request) {
    return std::get<typename Request::Reply>(exchange(std::move(request)));
  }

 private:
  explicit Connection(Descriptor socket) : socket_(std::move(socket)) {}
  ClientReply exchange(const ClientRequest& request);

  Descriptor socket_;
};

}  // namespace braid
