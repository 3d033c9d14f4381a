#include "global/service/clients.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {
namespace {

/// Each `braid wait` holds a connection, and the usual soft limit is only 1024.
std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

}  // namespace

Clients::Clients(Reactor& reactor, Handler on_request, GoneHandler on_gone)
    : reactor_(reactor), on_request_(std::move(on_request)), on_gone_(std::move(on_gone)) {
  socket_name_ = unguessable_name("braid-root");
  Descriptor listener = listen_on(socket_name_);
  const int fd = listener.get();
  reactor_.on_readable(std::move(listener), [this, fd] { accept_all(fd); });
}

void Clients::accept_all(int listener) {
  constexpr std::size_t kept_for_the_root = 128;
  static const std::size_t descriptors = raise_descriptor_limit();
  while (Descriptor socket = accept_on(listener)) {
    if (peer_user(socket.get()) != ::geteuid()) continue;
    if (channels_.size() + kept_for_the_root >= descriptors) {
      send_frame(socket.get(),
                 encode(ClientReply{Refusal{"the scheduler has too many connections; try again"}}));
      continue;
    }
    const ClientId client{++accepted_};
    channels_.try_emplace(
        client, reactor_, std::move(socket), max_request_size,
        [this, client](std::string_view frame) { receive(client, frame); },
        [this, client] { drop(client); });
  }
}

void Clients::receive(ClientId client, std::string_view frame) {
  ClientRequest request;
  try {
    request = decode<ClientRequest>(frame);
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
