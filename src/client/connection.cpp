#include "client/connection.hpp"

#include <poll.h>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {
namespace {

Descriptor reach_root(const RunDirectory& directory) {
  const auto endpoint = directory.endpoint();
  return endpoint ? connect_to(endpoint->socket) : Descriptor();
}

}  // namespace

Connection::Connection(const RunDirectory& directory) : socket_(reach_root(directory)) {
  if (socket_) return;
  if (const auto endpoint = directory.endpoint(); endpoint && endpoint->host != host_name()) {
    fail("the scheduler of {} was started on host {}; run this command there",
         directory.path().string(), endpoint->host);
  }
  fail("no scheduler is running in {}; start one with braid up, or name its directory with --dir",
       directory.path().string());
}

std::optional<Connection> Connection::try_open(const RunDirectory& directory) {
  Descriptor socket = reach_root(directory);
  return socket ? std::optional(Connection(std::move(socket))) : std::nullopt;
}

ClientReply Connection::exchange(const ClientRequest& request,
                                 const std::function<void()>& meanwhile) {
  const std::string frame = encode(request);
  if (std::ssize(frame) > max_request_size) {
    fail("this request is over the limit of {}; send less at once", format_size(max_request_size));
  }
  send_frame(socket_.get(), frame);  // if the root has hung up, its reason may be waiting
  constexpr int period_ms = 250;
  for (pollfd answered{socket_.get(), POLLIN, 0};
       meanwhile && ::poll(&answered, 1, period_ms) == 0;)
    meanwhile();
  const auto answer = receive_frame(socket_.get());
  if (!answer)
    fail("the scheduler stopped before it answered; start it with braid up, and check braid queue");
  auto reply = decode<ClientReply>(*answer);
  if (const auto* refusal = std::get_if<Refusal>(&reply)) throw Failure(refusal->message);
  return reply;
}

}  // namespace braid
