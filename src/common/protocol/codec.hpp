// Messages as bytes. Each is instantiated once, beside this file, to keep Boost's archives out of
// every other.
#pragma once

#include <string>
#include <string_view>

namespace braid {

template <class Message>
std::string encode(const Message& message);

/// Throws if `bytes` is not one whole message.
template <class Message>
Message decode(std::string_view bytes);

}  // namespace braid
