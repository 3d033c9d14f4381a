// A small HTTP server on loopback, for GET alone. It is Boost.Beast, kept behind this header.
#pragma once

#include <functional>
#include <string>

namespace braid {

struct WebRequest {
  std::string path;
  std::string token;  ///< From the query, or from an Authorization header.
};

struct WebReply {
  unsigned status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

/// Serves until the process ends. `answer` is called from several threads at once.
[[noreturn]] void serve_web(int port, const std::function<void(int port)>& on_listening,
                            const std::function<WebReply(const WebRequest&)>& answer);

}  // namespace braid
