// How a shared site's keepers know a call's user, and its packets, whatever the ranks between do.
//
// The caller's keeper vouches for the user with a MUNGE credential of root's, which also holds a
// key for this one call. Each packet then has a MAC under that key.
#pragma once

#include "common/protocol/calls.hpp"

namespace braid {

/// Gives the greeting its credential, and returns the key. `call` is the callee's number for it.
std::string vouch_for(Greeting& greeting, std::uint64_t call);

/// Fails unless a keeper has just vouched for this very greeting.
std::string key_of(const Greeting& greeting, std::uint64_t call);

void add_mac(Packet& packet, std::string_view key);
bool has_mac(const Packet& packet, std::string_view key);

}  // namespace braid
