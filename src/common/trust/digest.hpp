// Digests, keys and sealed boxes, all from libsodium.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

/// It must differ for each box that is sealed under one key.
using Nonce = std::array<std::uint64_t, 3>;

/// How much longer a box is than what it holds.
inline constexpr std::size_t seal_size = 16;

/// Encrypts and authenticates. The key is as long as a digest.
std::string seal(std::string_view key, const Nonce& nonce, std::string_view plain);

/// Nothing unless it was sealed with this key and nonce, and is unchanged.
std::optional<std::string> unseal(std::string_view key, const Nonce& nonce, std::string_view box);

}  // namespace braid
