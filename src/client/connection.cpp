#include "client/connection.hpp"

#include <poll.h>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/calls.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Connection::Connection(const RunDirectory& directory) {
  if (auto opened = try_open(directory)) {
    *this = std::move(*opened);
    return;
  }
  if (const auto endpoint = directory.endpoint(); endpoint && endpoint->host != host_name()) {
    fail(
        "the scheduler of {} was started on host {}, and does not answer on this one; run this "
        "command there, or list {} under login in the site file",
        directory.path().string(), endpoint->host, host_name());
  }
  fail("no scheduler is running in {}; start one with braid up, or name its directory with --dir",
       directory.path().string());
}

std::optional<Connection> Connection::try_open(const RunDirectory& directory) {
  const auto endpoint = directory.endpoint();
  Connection root;
  root.door_ = endpoint ? endpoint->door : directory.door();
  if (endpoint) root.socket_ = connect_to(endpoint->socket);
  if (root.socket_) return root;

  root.relayed_ = true;
  root.socket_ = connect_to(root.door_);
  const bool dialled =
      root.socket_ && send_frame(root.socket_.get(), encode(Dial{root_station, ToRoot{}}));
  return dialled && receive_frame(root.socket_.get()) == "" ? std::optional(std::move(root))
                                                            : std::nullopt;
}

void Connection::send(const ClientRequest& request) const {
  const std::string frame = encode(request);
  if (std::ssize(frame) > max_request_size) {
    fail("this request is over the limit of {}; send less at once", format_size(max_request_size));
  }
  send_frame(socket_.get(), frame);  // if the root has hung up, its reason may be waiting
}

ClientReply Connection::receive(const std::function<void()>& meanwhile) {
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
