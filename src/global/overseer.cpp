#include "global/overseer.hpp"

#include <poll.h>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"
#include "common/os/socket.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

Overseer::Overseer(const std::string& socket) {
  if (socket.empty()) return;
  socket_ = connect_to(socket);
  const auto frame = socket_ ? receive_frame(socket_.get()) : std::nullopt;
  if (!frame) fail("the supervisor has given this launch up");
  brief_ = std::get<Brief>(decode<SupervisorOrder>(*frame));
}

bool Overseer::wants_a_stop() {
  if (pollfd order{socket_.get(), POLLIN, 0}; ::poll(&order, 1, 0) <= 0) return false;
  if (receive_frame(socket_.get())) return true;
  log_line("the supervisor has died, so nothing will restart this site after a failure");
  socket_ = {};
  return false;
}

void Overseer::tell(const RootNews& news) const {
  if (socket_) send_frame(socket_.get(), encode(news));
}

void Overseer::end_world(const RootNews& news) const {
  tell(news);
  std::_Exit(1);
}

}  // namespace braid
