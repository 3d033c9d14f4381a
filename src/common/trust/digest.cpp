#include "common/trust/digest.hpp"

#include <endian.h>
#include <sodium.h>

#include "common/base/failure.hpp"

namespace braid {
namespace {

void start_sodium() {
  static const bool started = ::sodium_init() >= 0;
  invariant(started, "libsodium starts");
}

const unsigned char* in(const void* bytes) { return static_cast<const unsigned char*>(bytes); }
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

}  // namespace

std::string digest_of(const std::vector<std::string_view>& parts) {
  start_sodium();
  crypto_generichash_state state;
  ::crypto_generichash_init(&state, nullptr, 0, digest_size);
  for (const std::string_view part : parts) {
    const std::uint64_t size = htole64(part.size());
    ::crypto_generichash_update(&state, in(&size), sizeof size);
    ::crypto_generichash_update(&state, in(part.data()), part.size());
  }
  std::string digest(digest_size, '\0');
  ::crypto_generichash_final(&state, out(digest), digest.size());
  return digest;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && ::sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string new_key() {
  start_sodium();
  std::string key(digest_size, '\0');
  for (char& letter : key) letter = static_cast<char>('a' + ::randombytes_uniform(26));
  return key;
}

}  // namespace braid
