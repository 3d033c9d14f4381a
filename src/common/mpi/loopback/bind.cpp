// Preloaded into mpirun and its ranks on a one-machine site.
//
// Open MPI listens on every interface, whichever it is told to use, and its ports have no
// authentication. This turns its wildcard binds into loopback ones, and leaves a program's own
// alone.
#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <initializer_list>

namespace {

bool is_open_mpi(const void* code) {
  Dl_info object{};
  if (::dladdr(code, &object) == 0 || object.dli_fname == nullptr) return false;
  int matches = 0;
  for (const char* name : {"/mca_", "/libmpi.", "/libopen-rte.", "/libopen-pal.", "/libprrte."}) {
    if (std::strstr(object.dli_fname, name) != nullptr) ++matches;
  }
  return matches > 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved names
extern "C" int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } confined{};
  if (address != nullptr && size <= sizeof confined && is_open_mpi(__builtin_return_address(0))) {
    std::memcpy(&confined, address, size);
    if (address->sa_family == AF_INET && confined.v4.sin_addr.s_addr == INADDR_ANY) {
      confined.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    if (address->sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&confined.v6.sin6_addr)) {
      confined.v6.sin6_addr = in6addr_loopback;
    }
    address = &confined.any;
  }
  return static_cast<int>(::syscall(SYS_bind, socket, address, size));
}
