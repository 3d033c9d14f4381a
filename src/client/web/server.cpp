#include "client/web/server.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/strand.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <thread>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"

namespace braid {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;
using Answer = std::function<WebReply(const WebRequest&)>;

constexpr std::chrono::seconds client_patience{20};

WebRequest request_in(const http::request<http::empty_body>& message) {
  constexpr std::string_view bearer = "Bearer ";
  constexpr std::string_view parameter = "token=";
  const auto parts = split(std::string(message.target()), '?');
  WebRequest request{parts.front()};
  for (const std::string& pair : split(parts.back(), '&')) {
    if (pair.starts_with(parameter)) request.token = pair.substr(parameter.size());
  }
  if (const std::string header(message[http::field::authorization]); header.starts_with(bearer))
    request.token = header.substr(bearer.size());
  return request;
}

/// One request and its reply.
struct Exchange : std::enable_shared_from_this<Exchange> {
  Exchange(Tcp::socket socket, const Answer& handler)
      : stream(std::move(socket)), answer(handler) {}

  void read() {
    stream.expires_after(client_patience);
    http::async_read(stream, buffer, request,
                     [self = shared_from_this()](beast::error_code error, std::size_t) {
                       if (!error) self->reply();
                     });
  }

  void reply() {
    WebReply made = request.method() == http::verb::get
                        ? answer(request_in(request))
                        : WebReply{.status = 405, .body = "this page only shows\n"};
    response.result(made.status);
    response.set(http::field::content_type, made.type);
    response.set(http::field::cache_control, "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    response.set("X-Frame-Options", "DENY");
    response.keep_alive(false);
    response.body() = std::move(made.body);
    response.prepare_payload();
    stream.expires_after(client_patience);
    http::async_write(stream, response,
                      [self = shared_from_this()](beast::error_code, std::size_t) {});
  }

  beast::tcp_stream stream;
  const Answer& answer;
  beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  http::response<http::string_body> response;
};

}  // namespace

void serve_web(int port, const std::function<void(int)>& on_listening, const Answer& answer) {
  asio::io_context context;
  Tcp::acceptor acceptor(context);
  try {
    acceptor = {context, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)}};
  } catch (const boost::system::system_error& error) {
    fail("cannot listen on port {}: {}; choose another with --port", port, error.code().message());
  }
  on_listening(acceptor.local_endpoint().port());

  // A slow report then holds up no metrics.
  constexpr int threads = 4;
  [[maybe_unused]] const auto awake = asio::make_work_guard(context);
  for (int i = 0; i < threads; ++i) std::thread([&] { context.run(); }).detach();
  for (;;) {
    beast::error_code error;
    Tcp::socket socket = acceptor.accept(asio::make_strand(context), error);
    if (error) {  // there are no descriptors left, until some time out
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      continue;
    }
    std::make_shared<Exchange>(std::move(socket), answer)->read();
  }
}

}  // namespace braid
