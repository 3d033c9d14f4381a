#include "support/scratch_folder.hpp"

#include "common/os/process.hpp"

namespace braid {

ScratchFolder::ScratchFolder() {
  std::string name = scratch_root() / "braid-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_errno("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, std::string_view bytes) {
  std::filesystem::create_directories((path_ / name).parent_path());
  write_file(path_ / name, bytes);
  return path_ / name;
}

std::string ScratchFolder::read(const std::string& name) const {
  return has(name) ? read_file(path_ / name, gibibyte) : "";
}

bool ScratchFolder::has(const std::string& name) const {
  return std::filesystem::exists(path_ / name);
}

}  // namespace braid
