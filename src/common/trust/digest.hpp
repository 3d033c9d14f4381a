// Digests and keys, from libsodium.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace braid {

inline constexpr std::size_t digest_size = 32;

/// No two lists of parts share a digest. With a secret as its first part, it is a MAC.
std::string digest_of(const std::vector<std::string_view>& parts);

/// The time that it takes does not tell where they differ.
bool same_secret(std::string_view a, std::string_view b);

/// As long as a digest, and printable.
std::string new_key();

}  // namespace braid
