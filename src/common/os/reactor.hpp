// A daemon's event loop. It is Boost.Asio, kept behind this header because Asio is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "common/os/socket.hpp"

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
  void on_signals(const std::vector<int>& signals, const Callback& callback);

  /// Owns `descriptor`, and calls `callback` whenever it can be read.
  void on_readable(Descriptor descriptor, Callback callback);

 private:
  friend class Timer;
  friend class Pipe;
  friend class Listener;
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

/// Takes the calls on a listening socket for as long as it lives.
class Listener {
 public:
  Listener(Reactor& reactor, Descriptor socket, std::function<void(Descriptor)> on_call,
           Callers callers = Callers::Own);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// Bytes over a socket, a pipe or a terminal. It never blocks, and a callback may destroy it.
class Pipe {
 public:
  using Handler = std::function<void(std::string_view)>;

  /// `on_end` is called once, when there is nothing more to read.
  Pipe(Reactor& reactor, Descriptor descriptor, Handler on_bytes, Callback on_end);
  /// One that only writes.
  Pipe(Reactor& reactor, Descriptor descriptor) : Pipe(reactor, std::move(descriptor), {}, {}) {}
  ~Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  /// What is written in one turn leaves in one write. If the reader has gone, it is dropped.
  void write(std::string_view bytes);
  [[nodiscard]] Bytes unwritten() const;
  void on_written(Callback callback);

  /// The memory that its buffers take.
  [[nodiscard]] Bytes held() const;

  /// While it is paused it reads one more block at most.
  void pause(bool paused);

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// Frames over a stream socket.
class Channel : public Pipe {
 public:
  /// `on_close` is called once, when the peer goes or sends a frame over `limit`. It must destroy
  /// the channel, or end the process.
  Channel(Reactor& reactor, Descriptor socket, Bytes limit, Handler on_frame, Callback on_close);

  void send(std::string_view frame);

  /// Calls back after each read that leaves the channel alive.
  void on_read(Callback callback);

  /// The memory that it takes, with a frame that has yet to end.
  [[nodiscard]] Bytes held_in_all() const;

 private:
  struct Reader;
  Channel(Reactor& reactor, Descriptor socket, const std::shared_ptr<Reader>& reader);
  std::shared_ptr<Reader> reader_;
};

}  // namespace braid
