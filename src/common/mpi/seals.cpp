// AES-256-GCM, by OpenSSL, since staging is bound by its speed.
#include "common/mpi/seals.hpp"

#include <openssl/evp.h>

#include <array>
#include <memory>

#include "common/base/failure.hpp"

namespace braid {
namespace {

using Nonce = std::array<std::uint32_t, 3>;

/// Each rank has 24 bits, the line 8, and the count 40.
Nonce nonce_of(std::uint32_t from, std::uint32_t to, std::uint32_t line, std::uint64_t count) {
  invariant((from | to) >> 24U == 0 && count >> 40U == 0, "no nonce is used twice");
  return {(from << 8U) | (line & 0xFFU), (to << 8U) | static_cast<std::uint32_t>(count >> 32U),
          static_cast<std::uint32_t>(count)};
}

/// Fills `output`, and writes the tag or checks it.
bool run_cipher(bool encrypts, const std::string& key, const Nonce& nonce, std::string_view input,
                char* output, char* tag) {
  const auto bytes = [](const void* data) { return static_cast<const unsigned char*>(data); };
  invariant(key.size() == 32, "a key is 32 bytes");
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(::EVP_CIPHER_CTX_new(),
                                                                           ::EVP_CIPHER_CTX_free);
  auto* const out = reinterpret_cast<unsigned char*>(output);
  int size = 0;
  const auto pass_tag = [&](int way) {
    return ::EVP_CIPHER_CTX_ctrl(context.get(), way, seal_size, tag) == 1;
  };
  return ::EVP_CipherInit_ex(context.get(), ::EVP_aes_256_gcm(), nullptr, bytes(key.data()),
                             bytes(nonce.data()), encrypts ? 1 : 0) == 1 &&
         ::EVP_CipherUpdate(context.get(), out, &size, bytes(input.data()),
                            static_cast<int>(input.size())) == 1 &&
         (encrypts || pass_tag(EVP_CTRL_AEAD_SET_TAG)) &&
         ::EVP_CipherFinal_ex(context.get(), out + size, &size) == 1 &&
         (!encrypts || pass_tag(EVP_CTRL_AEAD_GET_TAG));
}

}  // namespace

std::string Seals::seal(int peer, int line, std::string_view frame) {
  if (key_.empty()) return std::string(frame);
  std::string box(frame.size() + seal_size, '\0');
  const Nonce nonce = nonce_of(rank_, peer, line, sent_[{peer, line}]++);
  if (!run_cipher(true, key_, nonce, frame, box.data(), &box[frame.size()]))
    fail("OpenSSL cannot seal a frame");
  return box;
}

std::optional<std::string> Seals::open(int peer, int line, std::string_view box) {
  if (key_.empty()) return std::string(box);
  if (box.size() < seal_size) return std::nullopt;
  std::uint64_t& count = received_[{peer, line}];
  std::string frame(box.size() - seal_size, '\0');
  std::string tag(box.substr(frame.size()));
  if (!run_cipher(false, key_, nonce_of(peer, rank_, line, count), box.substr(0, frame.size()),
                  frame.data(), tag.data()))
    return std::nullopt;
  ++count;
  return frame;
}

}  // namespace braid
