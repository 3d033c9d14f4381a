#include "analysis/simulation/trace.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <memory>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/files.hpp"

namespace braid {
namespace {

constexpr std::string_view hdf5_signature = "\x89HDF";

/// The file's bytes, unpacked if they are gzip. Of an HDF5 file, only the first few.
std::string unpacked(Descriptor file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(::gzdopen(file.release(), "rb"),
                                                          ::gzclose);
  std::string bytes;
  std::vector<char> block(mebibyte);
  int size = 0;
  while (!bytes.starts_with(hdf5_signature) &&
         (size = ::gzread(stream.get(), block.data(), static_cast<unsigned>(block.size()))) > 0) {
    bytes.append(block.data(), size);
    if (std::ssize(bytes) > max_swf_size)
      fail("it is over the limit of {}; split it", format_size(max_swf_size));
  }
  int error = Z_OK;
  const std::string_view message = ::gzerror(stream.get(), &error);
  if (error != Z_OK)
    fail("it cannot be read to its end ({}); get a whole copy",
         trim(message.substr(message.find(':') + 1)));
  return bytes;
}

}  // namespace

Trace read_trace(const std::filesystem::path& file) {
  Descriptor opened = open_file(file, O_RDONLY);
  return at_place(file.string(), [&] {
    std::string bytes = unpacked(std::move(opened));
    return bytes.starts_with(hdf5_signature) ? read_usage_trace(file)
                                             : parse_swf(plain_text(std::move(bytes)));
  });
}

}  // namespace braid
