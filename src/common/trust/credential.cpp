#include "common/trust/credential.hpp"

#include <munge.h>

#include <memory>

#include "common/base/failure.hpp"

namespace braid {
namespace {

using MungeContext = std::unique_ptr<munge_ctx, void (*)(munge_ctx_t)>;
using Allocated = std::unique_ptr<void, void (*)(void*)>;

[[noreturn]] void fail_munge(const MungeContext& context) {
  const char* reason = ::munge_ctx_strerror(context.get());
  fail("a shared site needs munged on each of its hosts ({})", reason == nullptr ? "" : reason);
}

}  // namespace

std::string make_credential(std::string_view payload, Readers readers) {
  const MungeContext context(::munge_ctx_create(), ::munge_ctx_destroy);
  const uid_t reader = readers == Readers::Root ? 0 : static_cast<uid_t>(MUNGE_UID_ANY);
  char* text = nullptr;
  if (::munge_ctx_set(context.get(), MUNGE_OPT_UID_RESTRICTION, reader) != EMUNGE_SUCCESS ||
      ::munge_encode(&text, context.get(), payload.data(), static_cast<int>(payload.size())) !=
          EMUNGE_SUCCESS) {
    fail_munge(context);
  }
  const Allocated owned(text, std::free);
  return text;
}

std::optional<Credential> open_credential(const std::string& credential) {
  constexpr std::size_t longest = 4096;
  if (credential.size() > longest) return std::nullopt;
  const MungeContext context(::munge_ctx_create(), ::munge_ctx_destroy);
  void* payload = nullptr;
  int size = 0;
  uid_t user = 0;
  const munge_err_t error =
      ::munge_decode(credential.c_str(), context.get(), &payload, &size, &user, nullptr);
  const Allocated owned(payload, std::free);
  switch (error) {
    case EMUNGE_SOCKET:
    case EMUNGE_TIMEOUT: fail_munge(context);
    // munged reports these three only of a credential whose MAC is right.
    case EMUNGE_CRED_EXPIRED:
    case EMUNGE_CRED_REWOUND:
    case EMUNGE_CRED_REPLAYED:
    case EMUNGE_SUCCESS:
      return Credential{user,
                        {static_cast<const char*>(payload), static_cast<std::size_t>(size)},
                        error == EMUNGE_SUCCESS};
    default: return std::nullopt;
  }
}

}  // namespace braid
