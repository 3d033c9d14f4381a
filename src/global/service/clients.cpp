#include "global/service/clients.hpp"

#include "common/base/failure.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Clients::Clients(Reactor& reactor, Callers callers, Handler on_request, GoneHandler on_gone)
    : reactor_(reactor),
      on_request_(std::move(on_request)),
      on_gone_(std::move(on_gone)),
      // Each `braid wait` holds a connection, and the usual soft limit is only 1024.
      holdings_(
          Holdings::limits_for(raise_descriptor_limit(), callers == Callers::Anyone, most_held)),
      listener_(
          reactor, listen_on(socket_name_),
          [this](Descriptor socket) { accept(std::move(socket)); }, callers) {}

void Clients::accept(Descriptor socket) {
  const uid_t user = peer_user(socket.get());
  if (!holdings_.add(++accepted_, user)) {
    send_frame(socket.get(),
               encode(ClientReply{Refusal{"the scheduler has too many connections; try again"}}));
    return;
  }
  const ClientId id{accepted_};
  Client& client = clients_[id];
  client.user = user;
  client.channel.emplace(
      reactor_, std::move(socket), max_request_size,
      [this, id](std::string_view frame) { receive(id, frame); }, [this, id] { drop(id); });
  client.channel->on_read([this, id] { weigh(id); });
  client.channel->on_written([this, id] { weigh(id); });
}

void Clients::receive(ClientId client, std::string_view frame) {
  Client& asker = clients_.at(client);
  // One that asks on without reading could have any amount of work and memory.
  if (std::exchange(asker.awaits_reply, true) || asker.channel->unwritten() > 0) {
    drop(client);
    return;
  }
  Asked request;
  try {
    request = decode<Asked>(frame);
  } catch (const std::exception&) {
    reply(client, Refusal{"the scheduler cannot read this request; use the braid that started it"});
    return;
  }
  try {
    on_request_(client, asker.user, std::move(request));
  } catch (const Failure& failure) {
    reply(client, Refusal{failure.what()});
  }
}

void Clients::weigh(ClientId client) {
  const Client& own = clients_.at(client);
  const Bytes held = own.channel->held_in_all() + std::ssize(own.reply);
  for (const Holdings::Id stuck : holdings_.note(static_cast<Holdings::Id>(client), held)) {
    clients_.erase(ClientId{stuck});
    reactor_.post([this, stuck] { on_gone_(ClientId{stuck}); });  // the service may be replying
  }
}

void Clients::drop(ClientId client) {
  clients_.erase(client);
  holdings_.remove(static_cast<Holdings::Id>(client));
  on_gone_(client);
}

void Clients::reply(ClientId client, const ClientReply& reply) {
  reply_again(client, encode(reply));
}

void Clients::reply_again(ClientId client, std::string encoded) {
  if (!clients_.contains(client)) return;
  clients_.at(client).reply = std::move(encoded);
  replies_.push_back(client);
  weigh(client);
}

void Clients::release_replies() {
  for (const ClientId id : std::exchange(replies_, {})) {
    const auto found = clients_.find(id);
    if (found == clients_.end()) continue;
    Client& client = found->second;
    client.channel->send(std::exchange(client.reply, {}));
    client.awaits_reply = false;
  }
}

}  // namespace braid
