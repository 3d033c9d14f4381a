// A client's connection to the root.
#pragma once

#include <functional>

#include "common/os/socket.hpp"
#include "common/protocol/client.hpp"
#include "common/site/run_directory.hpp"

namespace braid {

class Connection {
 public:
  /// Waits for a scheduler that is restarting. Fails, saying how to start one, if there is none.
  explicit Connection(const RunDirectory& directory);

  /// Nothing if no scheduler is running that this host is part of.
  /// It waits so long for one that is restarting.
  static std::optional<Connection> try_open(const RunDirectory& directory, Duration patience = {});

  /// Blocks until the reply is there. A refusal becomes a `Failure`.
  /// `meanwhile` is called a few times a second until then.
  template <class Request>
  typename Request::Reply ask(Request request, const std::function<void()>& meanwhile = {}) {
    send(std::move(request));
    return std::get<typename Request::Reply>(receive(meanwhile));
  }

  // The two halves of `ask`.
  void send(ClientRequest request);
  ClientReply receive(const std::function<void()>& meanwhile = {});

  /// False if the root has gone instead. The request has then been sent to the next one.
  bool await_reply();

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// The socket of a keeper on this host, for calls.
  [[nodiscard]] const std::string& door() const { return door_; }

  [[nodiscard]] bool is_shared() const { return is_shared_socket(door_); }

  /// Whether the root is on another host.
  [[nodiscard]] bool is_relayed() const { return relayed_; }

 private:
  enum class Found : std::uint8_t { Root, Restarting, Nothing };
  struct Unopened {};

  Connection(RunDirectory directory, Unopened /*tag*/) : directory_(std::move(directory)) {}
  Found look();

  /// False if there is no scheduler, and none comes. `grace` is how long to wait with no sign of
  /// one.
  bool reach(Duration grace, Duration patience = std::chrono::minutes{2});

  RunDirectory directory_;
  std::string asked_;  ///< The last request.
  Descriptor socket_;
  std::string door_;
  bool relayed_ = false;
};

}  // namespace braid
