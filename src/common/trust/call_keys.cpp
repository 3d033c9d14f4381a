#include "common/trust/call_keys.hpp"

#include "common/base/failure.hpp"
#include "common/trust/credential.hpp"
#include "common/trust/digest.hpp"

namespace braid {
namespace {

std::string greeting_digest(const Greeting& greeting, std::uint64_t call) {
  return digest_of({"braid call", fmt::format("{} {}", greeting.user, call), greeting.callee});
}

std::string mac_of(const Packet& packet, std::string_view key) {
  return digest_of({key,
                    fmt::format("{} {} {} {}", packet.call, packet.offset, packet.taken,
                                static_cast<int>(packet.end)),
                    packet.bytes});
}

}  // namespace

std::string vouch_for(Greeting& greeting, std::uint64_t call) {
  std::string key = new_key();
  greeting.credential = make_credential(greeting_digest(greeting, call) + key, Readers::Root);
  return key;
}

std::string key_of(const Greeting& greeting, std::uint64_t call) {
  const auto credential = open_credential(greeting.credential);
  if (!credential || credential->user != 0 ||
      !credential->payload.starts_with(greeting_digest(greeting, call)))
    fail("no keeper vouches for the call; all hosts need the same MUNGE key");
  if (!credential->is_fresh)
    fail("the call's credential is stale or used; the hosts' clocks may differ");
  return credential->payload.substr(digest_size);
}

void add_mac(Packet& packet, std::string_view key) { packet.mac = mac_of(packet, key); }

bool has_mac(const Packet& packet, std::string_view key) {
  return !key.empty() && same_secret(packet.mac, mac_of(packet, key));
}

}  // namespace braid
