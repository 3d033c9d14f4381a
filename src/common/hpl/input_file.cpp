#include "common/base/failure.hpp"
#include "common/hpl/input.hpp"
#include "common/os/files.hpp"

namespace braid {

HplInput read_hpl_input(const std::filesystem::path& file) {
  const std::string text = read_text_file(file, mebibyte);
  return at_place(file.string(), [&] { return parse_hpl_input(text); });
}

}  // namespace braid
