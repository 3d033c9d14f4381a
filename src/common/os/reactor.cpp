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
#include "common/os/socket.hpp"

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

void Reactor::on_signals(const std::vector<int>& signals, Callback callback) {
  auto* set = &parts_->signals.emplace_back(parts_->context);
  for (const int signal : signals) set->add(signal);
  repeat([set](auto&& done) { set->async_wait(std::forward<decltype(done)>(done)); },
         std::move(callback));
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

struct Channel::Parts : std::enable_shared_from_this<Parts> {
  Parts(asio::io_context& context, int fd) : socket(context, fd) {}

  void read() {
    socket.async_read_some(asio::buffer(block),
                           [self = shared_from_this()](const error_code& error, std::size_t size) {
                             if (!self->socket.is_open()) return;
                             if (!error && self->deliver(size)) {
                               self->read();
                             } else if (self->socket.is_open()) {
                               self->on_close();
                             }
                           });
  }

  /// False if the channel can go on no longer.
  bool deliver(std::size_t size) {
    incoming.append(block.data(), size);
    std::string_view rest = incoming;
    while (socket.is_open()) {
      std::optional<std::string_view> frame;
      try {
        frame = take_frame(rest, limit);
      } catch (const Failure&) {
        return false;
      }
      if (!frame) break;
      on_frame(*frame);
    }
    incoming.erase(0, incoming.size() - rest.size());
    return socket.is_open();
  }

  /// A failed write needs no handling: the read sees the same end.
  void write() {
    in_flight = std::exchange(queued, {});
    writing = !in_flight.empty();
    if (!writing) return;
    asio::async_write(
        socket, asio::buffer(in_flight),
        [self = shared_from_this()](const error_code&, std::size_t) { self->write(); });
  }

  asio::posix::stream_descriptor socket;
  Bytes limit = 0;
  FrameHandler on_frame;
  Callback on_close;
  std::array<char, 16 * kibibyte> block{};
  std::string incoming;
  std::string queued;
  std::string in_flight;
  bool writing = false;
};

Channel::Channel(Reactor& reactor, Descriptor socket, Bytes limit, FrameHandler on_frame,
                 Callback on_close)
    : parts_(std::make_shared<Parts>(reactor.parts_->context, socket.release())) {
  parts_->limit = limit;
  parts_->on_frame = std::move(on_frame);
  parts_->on_close = std::move(on_close);
  parts_->read();
}

Channel::~Channel() {
  error_code ignored;
  std::ignore = parts_->socket.close(ignored);
}

void Channel::send(std::string_view frame) {
  append_frame(parts_->queued, frame);
  if (std::exchange(parts_->writing, true)) return;
  asio::post(parts_->socket.get_executor(), [parts = parts_] { parts->write(); });
}

}  // namespace braid
