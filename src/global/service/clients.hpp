// The root's socket. Replies are held until the root has committed what they speak of.
#pragma once

#include <map>

#include "common/base/holdings.hpp"
#include "common/os/reactor.hpp"
#include "common/protocol/calls.hpp"
#include "common/protocol/client.hpp"

namespace braid {

enum class ClientId : std::uint64_t {};

class Clients {
 public:
  /// What one user's unfinished requests and unread replies may take. A client that is dropped for
  /// this asks again.
  static constexpr Bytes most_held = 256 * mebibyte;

  /// A `Failure` that the handler throws becomes the client's refusal.
  using Handler = std::function<void(ClientId, uid_t, Asked)>;
  using GoneHandler = std::function<void(ClientId)>;

  /// Listens on a new socket.
  Clients(Reactor& reactor, Callers callers, Handler on_request, GoneHandler on_gone);

  [[nodiscard]] const std::string& socket_name() const { return socket_name_; }

  void reply(ClientId client, const ClientReply& reply);
  void reply_again(ClientId client, std::string encoded);
  [[nodiscard]] bool has_replies() const { return !replies_.empty(); }
  void release_replies();

 private:
  struct Client {
    uid_t user = 0;
    std::optional<Channel> channel;
    bool awaits_reply = false;
    std::string reply;
  };

  void accept(Descriptor socket);
  void receive(ClientId client, std::string_view frame);
  void weigh(ClientId client);
  void drop(ClientId client);

  Reactor& reactor_;
  Handler on_request_;
  GoneHandler on_gone_;
  Holdings holdings_;
  std::string socket_name_ = unguessable_name(ToRoot::prefix);
  Listener listener_;
  std::uint64_t accepted_ = 0;
  std::map<ClientId, Client> clients_;
  std::vector<ClientId> replies_;
};

}  // namespace braid
