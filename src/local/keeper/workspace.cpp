#include "local/keeper/workspace.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/failure.hpp"
#include "common/os/process.hpp"

namespace braid {

namespace fs = std::filesystem;

void Workspace::clear() {
  remove_tree(std::exchange(folder_, {}));
  scratch_.clear();
  script_.clear();
}

fs::path Workspace::open(const AttemptId& attempt) {
  // The folder is made again if a cleaner of old files has taken it.
  struct stat status{};
  if (::lstat(folder_.c_str(), &status) != 0 || status.st_uid != ::geteuid()) {
    std::string name = scratch_root() / "braid-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      fail_errno("cannot make a folder in " + scratch_root().string());
    folder_ = name;
  }
  scratch_ = folder_ / fmt::format("{}.{}.{}", number(attempt.job), attempt.task, attempt.number);
  if (::mkdir(scratch_.c_str(), S_IRWXU) != 0) fail_errno("cannot make " + scratch_.string());
  return scratch_;
}

Bytes Workspace::close() {
  if (!script_.empty()) ::unlink(std::exchange(script_, {}).c_str());
  Bytes size = 0;
  if (::rmdir(scratch_.c_str()) != 0) {
    size = scratch_size();
    remove_tree(scratch_);
  }
  scratch_.clear();
  return size;
}

fs::path Workspace::write_script(std::string_view text) {
  script_ = folder_ / "script";
  write_file(script_, text);
  return script_;
}

fs::path Workspace::host_file(const std::string& text) {
  fs::path file = folder_ / "hosts";
  if (text != hosts_ || !fs::exists(file)) {
    hosts_.clear();
    write_file(file, text);
    hosts_ = text;
  }
  return file;
}

Bytes Workspace::scratch_size() const { return tree_size(scratch_); }

}  // namespace braid
