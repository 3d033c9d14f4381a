// The root's socket. Replies are held until the root has committed what they speak of.
#pragma once

#include <map>

#include "common/os/reactor.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/client.hpp"

namespace braid {

enum class ClientId : std::int64_t {};

class Clients {
 public:
  /// A `Failure` that the handler throws becomes the client's refusal.
  using Handler = std::function<void(ClientId, Asked)>;
  using GoneHandler = std::function<void(ClientId)>;

  /// Listens on a new socket, for the site's owner alone.
  Clients(Reactor& reactor, Handler on_request, GoneHandler on_gone);

  [[nodiscard]] const std::string& socket_name() const { return socket_name_; }

  void reply(ClientId client, const ClientReply& reply);
  void reply_again(ClientId client, std::string encoded) {
    replies_.emplace_back(client, std::move(encoded));
  }
  [[nodiscard]] bool has_replies() const { return !replies_.empty(); }
  void release_replies();

 private:
  void accept(Descriptor socket);
  void receive(ClientId client, std::string_view frame);
  void drop(ClientId client);

  Reactor& reactor_;
  Handler on_request_;
  GoneHandler on_gone_;
  std::string socket_name_ = unguessable_name("braid-root");
  Listener listener_;
  std::int64_t accepted_ = 0;
  std::map<ClientId, Channel> channels_;
  std::vector<std::pair<ClientId, std::string>> replies_;
};

}  // namespace braid
