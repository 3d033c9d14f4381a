#include "global/service/clients.hpp"

#include "common/base/failure.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Clients::Clients(Reactor& reactor, Handler on_request, GoneHandler on_gone)
    : reactor_(reactor),
      on_request_(std::move(on_request)),
      on_gone_(std::move(on_gone)),
      listener_(reactor, listen_on(socket_name_),
                [this](Descriptor socket) { accept(std::move(socket)); }) {}

void Clients::accept(Descriptor socket) {
  // Each `braid wait` holds a connection, and the usual soft limit is only 1024.
  static const std::size_t descriptors = raise_descriptor_limit();
  constexpr std::size_t kept_for_the_root = 128;
  if (channels_.size() + kept_for_the_root >= descriptors) {
    send_frame(socket.get(),
               encode(ClientReply{Refusal{"the scheduler has too many connections; try again"}}));
    return;
  }
  const ClientId client{++accepted_};
  channels_.try_emplace(
      client, reactor_, std::move(socket), max_request_size,
      [this, client](std::string_view frame) { receive(client, frame); },
      [this, client] { drop(client); });
}

void Clients::receive(ClientId client, std::string_view frame) {
  Asked request;
  try {
    request = decode<Asked>(frame);
  } catch (const std::exception&) {
    reply(client, Refusal{"the scheduler cannot read this request; use the braid that started it"});
    return;
  }
  try {
    on_request_(client, std::move(request));
  } catch (const Failure& failure) {
    reply(client, Refusal{failure.what()});
  }
}

void Clients::drop(ClientId client) {
  channels_.erase(client);
  on_gone_(client);
}

void Clients::reply(ClientId client, const ClientReply& reply) {
  replies_.emplace_back(client, encode(reply));
}

void Clients::release_replies() {
  for (const auto& [client, frame] : std::exchange(replies_, {})) {
    if (const auto channel = channels_.find(client); channel != channels_.end())
      channel->second.send(frame);
  }
}

}  // namespace braid
