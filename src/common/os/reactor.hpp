// A daemon's event loop. It is Boost.Asio, kept behind this header because Asio is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "common/os/files.hpp"

namespace braid {

using Callback = std::function<void()>;

class Reactor {
 public:
  Reactor();
  ~Reactor();
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;

  /// Sleeps until something happens, and handles it with whatever else is ready.
  void turn();

  /// Runs `callback` in a later turn. Any thread may call this.
  void post(Callback callback);

  /// Calls `callback` whenever one of the signals arrives.
  void on_signals(const std::vector<int>& signals, Callback callback);

  /// Owns `descriptor`, and calls `callback` whenever it can be read.
  void on_readable(Descriptor descriptor, Callback callback);

 private:
  friend class Timer;
  friend class Channel;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

class Timer {
 public:
  Timer(Reactor& reactor, Callback callback);
  ~Timer();
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// Calls back once after `delay`, unless it is already set to do so sooner.
  void fire_within(Duration delay);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// Frames over a stream socket. It never blocks, and a callback may destroy it.
class Channel {
 public:
  using FrameHandler = std::function<void(std::string_view)>;

  /// `on_close` is called once, when the peer goes or sends a frame over `limit`.
  Channel(Reactor& reactor, Descriptor socket, Bytes limit, FrameHandler on_frame,
          Callback on_close);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Frames that are sent in one turn leave in one write.
  void send(std::string_view frame);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace braid
