// MUNGE credentials: some bytes, and the user who vouches for them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace braid {

enum class Readers : std::uint8_t { Anyone, Root };

/// This process's user vouches for `payload`.
std::string make_credential(std::string_view payload, Readers readers);

struct Credential {
  uid_t user = 0;
  std::string payload;
  bool is_fresh = false;  ///< It has not expired, and this host has not opened it before.
};

/// Nothing if it is not genuine. Fails if munged does not answer.
std::optional<Credential> open_credential(const std::string& credential);

}  // namespace braid
