#include "common/os/reactor.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <list>

#include "common/base/failure.hpp"

namespace braid {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// Calls `callback` each time that `wait` completes.
template <class Wait>
void repeat(Wait wait, Callback callback) {
  wait([wait, callback = std::move(callback)](const error_code& error, auto...) mutable {
    if (error) return;
    callback();
    repeat(wait, std::move(callback));
  });
}

void close(asio::posix::stream_descriptor& stream) {
  error_code ignored;
  std::ignore = stream.close(ignored);
}

}  // namespace

struct Reactor::Parts {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> awake{context.get_executor()};
  std::list<asio::signal_set> signals;
  std::list<asio::posix::stream_descriptor> watched;
};

Reactor::Reactor() : parts_(std::make_unique<Parts>()) { std::signal(SIGPIPE, SIG_IGN); }
Reactor::~Reactor() = default;

void Reactor::turn() {
  constexpr int most_events = 256;  // so that a flood cannot put off the end of the turn
  parts_->context.run_one();
  for (int i = 0; i < most_events && parts_->context.poll_one() > 0; ++i) {
  }
}

void Reactor::post(Callback callback) { asio::post(parts_->context, std::move(callback)); }

void Reactor::on_signals(const std::vector<int>& signals, const Callback& callback) {
  auto* set = &parts_->signals.emplace_back(parts_->context);
  for (const int signal : signals) set->add(signal);
  repeat([set](auto&& done) { set->async_wait(std::forward<decltype(done)>(done)); }, callback);
}

void Reactor::on_readable(Descriptor descriptor, Callback callback) {
  auto* watched = &parts_->watched.emplace_back(parts_->context, descriptor.release());
  repeat(
      [watched](auto&& done) {
        watched->async_wait(asio::posix::descriptor_base::wait_read,
                            std::forward<decltype(done)>(done));
      },
      std::move(callback));
}

struct Timer::Parts {
  asio::steady_timer timer;
  Callback callback;
  bool set = false;
};

Timer::Timer(Reactor& reactor, Callback callback)
    : parts_(std::make_shared<Parts>(asio::steady_timer(reactor.parts_->context),
                                     std::move(callback))) {}
Timer::~Timer() = default;

void Timer::fire_within(Duration delay) {
  const auto deadline = std::chrono::steady_clock::now() + delay;
  if (parts_->set && parts_->timer.expiry() <= deadline) return;
  parts_->set = true;
  parts_->timer.expires_at(deadline);
  parts_->timer.async_wait([weak = std::weak_ptr(parts_)](const error_code& error) {
    const auto parts = weak.lock();
    if (error || !parts || !std::exchange(parts->set, false)) return;
    parts->callback();
  });
}

struct Listener::Parts : std::enable_shared_from_this<Parts> {
  Parts(asio::io_context& context, int fd, std::function<void(Descriptor)> handler,
        Callers admitted)
      : socket(context, fd), on_call(std::move(handler)), callers(admitted) {}

  void take_calls() {
    constexpr int most_at_once = 64;  // so that a flood of calls holds nothing else up
    for (int i = 0; i < most_at_once && socket.is_open(); ++i) {
      Descriptor caller = accept_on(socket.native_handle(), callers);
      if (!caller) break;
      on_call(std::move(caller));
    }
    wait();
  }

  void wait() {
    socket.async_wait(asio::posix::descriptor_base::wait_read,
                      [self = shared_from_this()](const error_code& error) {
                        if (!error) self->take_calls();
                      });
  }

  asio::posix::stream_descriptor socket;
  std::function<void(Descriptor)> on_call;
  Callers callers;
};

Listener::Listener(Reactor& reactor, Descriptor socket, std::function<void(Descriptor)> on_call,
                   Callers callers)
    : parts_(std::make_shared<Parts>(reactor.parts_->context, socket.release(), std::move(on_call),
                                     callers)) {
  parts_->wait();
}

Listener::~Listener() { close(parts_->socket); }

struct Pipe::Parts : std::enable_shared_from_this<Parts> {
  Parts(asio::io_context& context, int fd) : stream(context, fd) {}

  void read() {
    if (paused || !on_bytes || std::exchange(reading, true)) return;
    stream.async_read_some(asio::buffer(block),
                           [self = shared_from_this()](const error_code& error, std::size_t size) {
                             if (!self->stream.is_open()) return;
                             if (error) {
                               self->on_end();
                               return;
                             }
                             self->on_bytes({self->block.data(), size});
                             // Only a pipe that carries much is worth a large block.
                             if (size == self->block.size())
                               self->block.resize(std::min<std::size_t>(4 * size, 128 * kibibyte));
                             self->reading = false;
                             self->read();
                           });
  }

  /// A failed write needs no handling: the read sees the same end.
  void write() {
    std::swap(in_flight, queued);
    writing = !in_flight.empty();
    if (!writing) return;
    asio::async_write(stream, asio::buffer(in_flight),
                      [self = shared_from_this()](const error_code&, std::size_t) {
                        self->in_flight.clear();
                        if (self->in_flight.capacity() > mebibyte) self->in_flight.shrink_to_fit();
                        self->write();
                        if (self->on_written && self->stream.is_open()) self->on_written();
                      });
  }

  asio::posix::stream_descriptor stream;
  Handler on_bytes;
  Callback on_end;
  Callback on_written;
  std::string block = std::string(8 * kibibyte, '\0');
  std::string queued;
  std::string in_flight;
  bool reading = false;
  bool writing = false;
  bool paused = false;
};

Pipe::Pipe(Reactor& reactor, Descriptor descriptor, Handler on_bytes, Callback on_end)
    : parts_(std::make_shared<Parts>(reactor.parts_->context, descriptor.release())) {
  parts_->on_bytes = std::move(on_bytes);
  parts_->on_end = std::move(on_end);
  parts_->read();
}

Pipe::~Pipe() { close(parts_->stream); }

void Pipe::write(std::string_view bytes) {
  parts_->queued.append(bytes);
  if (std::exchange(parts_->writing, true)) return;
  asio::post(parts_->stream.get_executor(), [parts = parts_] { parts->write(); });
}

Bytes Pipe::unwritten() const { return std::ssize(parts_->queued) + std::ssize(parts_->in_flight); }

void Pipe::on_written(Callback callback) { parts_->on_written = std::move(callback); }

Bytes Pipe::held() const {
  return static_cast<Bytes>(parts_->block.size() + parts_->queued.capacity() +
                            parts_->in_flight.capacity());
}

void Pipe::pause(bool paused) {
  parts_->paused = paused;
  parts_->read();
}

struct Channel::Reader {
  /// The channel is the only owner of `self`, beside this call.
  static void take(const std::shared_ptr<Reader>& self, std::string_view bytes) {
    self->incoming.append(bytes);
    std::string_view rest = self->incoming;
    while (self.use_count() > 1) {
      std::optional<std::string_view> frame;
      try {
        frame = take_frame(rest, self->limit);
      } catch (const Failure&) {
        self->on_close();
      }
      if (!frame) break;
      self->on_frame(*frame);
    }
    self->incoming.erase(0, self->incoming.size() - rest.size());
    if (self->incoming.empty() && self->incoming.capacity() > mebibyte)
      self->incoming.shrink_to_fit();
    if (self->on_read && self.use_count() > 1) self->on_read();
  }

  Bytes limit = 0;
  Handler on_frame;
  Callback on_close;
  std::string incoming;
  Callback on_read;
};

Channel::Channel(Reactor& reactor, Descriptor socket, Bytes limit, Handler on_frame,
                 Callback on_close)
    : Channel(reactor, std::move(socket),
              std::make_shared<Reader>(limit, std::move(on_frame), std::move(on_close))) {}

Channel::Channel(Reactor& reactor, Descriptor socket, const std::shared_ptr<Reader>& reader)
    : Pipe(
          reactor, std::move(socket),
          [weak = std::weak_ptr(reader)](std::string_view bytes) {
            Reader::take(weak.lock(), bytes);
          },
          reader->on_close),
      reader_(reader) {}

void Channel::on_read(Callback callback) { reader_->on_read = std::move(callback); }

Bytes Channel::held_in_all() const {
  return held() + static_cast<Bytes>(reader_->incoming.capacity());
}

void Channel::send(std::string_view frame) {
  write(frame_header(frame));
  write(frame);
}

}  // namespace braid
