#include "client/connection.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/calls.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Connection::Connection(const RunDirectory& directory) : directory_(directory) {
  if (reach({})) return;
  if (directory.supervisor())
    fail("the scheduler cannot restart; {} says why", directory.log().string());
  if (const auto endpoint = directory.endpoint(); endpoint && endpoint->host != host_name()) {
    fail(
        "the scheduler of {} was started on host {}, and does not answer on this one; run this "
        "command there, or list {} under login in the site file",
        directory.path().string(), endpoint->host, host_name());
  }
  fail("no scheduler is running in {}; start one with braid up, or name its directory with --dir",
       directory.path().string());
}

std::optional<Connection> Connection::try_open(const RunDirectory& directory, Duration patience) {
  Connection root(directory, Unopened{});
  return root.reach({}, patience) ? std::optional(std::move(root)) : std::nullopt;
}

Connection::Found Connection::look() {
  const auto endpoint = directory_.endpoint();
  door_ = endpoint ? endpoint->door : directory_.door(true);
  if (!endpoint && !connect_to(door_)) door_ = directory_.door(false);
  socket_ = endpoint ? connect_to(endpoint->socket, is_shared() ? endpoint->owner : ::geteuid())
                     : Descriptor();
  relayed_ = !socket_;
  if (socket_) return Found::Root;

  socket_ = connect_to(door_);
  if (!socket_) return directory_.supervisor() ? Found::Restarting : Found::Nothing;
  const bool answered = send_frame(socket_.get(), encode(Dial{root_station, ToRoot{}})) &&
                        receive_frame(socket_.get()) == "";
  // On the root's own host, its socket is a moment away.
  return answered && !(endpoint && endpoint->host == host_name()) ? Found::Root : Found::Restarting;
}

bool Connection::reach(Duration grace, Duration patience) {
  const Time start = steady_time();
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{20})) {
    const Found found = look();
    if (found == Found::Root) return true;
    if (steady_time() - start >= (found == Found::Restarting ? patience : grace)) return false;
  }
}

void Connection::send(ClientRequest request) {
  const std::string token =
      unguessable_name(std::to_string(wall_time().time_since_epoch().count()));
  asked_ = encode(Asked{token, std::move(request)});
  if (std::ssize(asked_) > max_request_size) {
    fail("this request is over the limit of {}; send less at once", format_size(max_request_size));
  }
  send_frame(socket_.get(), asked_);  // if the root has hung up, its reason may be waiting
}

bool Connection::await_reply() {
  if (char first = 0; ::recv(socket_.get(), &first, 1, MSG_PEEK) > 0) return true;
  // A root that was stopped on purpose has withdrawn its endpoint.
  if (!reach(directory_.endpoint() ? std::chrono::seconds{5} : Duration{})) {
    fail("the scheduler stopped before it answered; start it with braid up, and check braid queue");
  }
  send_frame(socket_.get(), asked_);
  return false;
}

ClientReply Connection::receive(const std::function<void()>& meanwhile) {
  constexpr int period_ms = 250;
  std::optional<std::string> answer;
  while (!answer) {
    for (pollfd answered{socket_.get(), POLLIN, 0};
         meanwhile && ::poll(&answered, 1, period_ms) == 0;)
      meanwhile();
    if (await_reply()) answer = receive_frame(socket_.get());
  }
  auto reply = decode<ClientReply>(*answer);
  if (const auto* refusal = std::get_if<Refusal>(&reply)) throw Failure(refusal->message);
  return reply;
}

}  // namespace braid
