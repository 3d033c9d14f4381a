#include "local/keeper/stage.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/job/output_path.hpp"

namespace braid {
namespace {

/// The job's first node makes this in the folder.
constexpr const char* takeover_mark = "first";

}  // namespace

Stage::Stage(const Run& run, const Submission& submission)
    : run_(run), job_{submission.spec, submission.user} {
  // With the microsecond of its start in it, no one can take the name beforehand.
  const auto& [job, task, attempt, epoch] = run.launch.attempt;
  folder_ = scratch_root() / fmt::format("braid-job{}.{}.{}-{:x}", number(job), task, attempt,
                                         run.launch.placement.start.time_since_epoch().count());
  made_here_ = ::mkdir(folder_.c_str(), S_IRWXU) == 0;
  struct stat status{};
  if (!made_here_ && (errno != EEXIST || ::lstat(folder_.c_str(), &status) != 0 ||
                      status.st_uid != ::geteuid() || !S_ISDIR(status.st_mode))) {
    fail_errno("cannot make " + folder_.string());
  }
  ::mkdir(directory().c_str(), S_IRWXU);
  if (run.launch.place == 0) write_file(folder_ / takeover_mark, "");
}

Stage::~Stage() {
  dismiss_porter();
  if (!kept_ && is_ours()) remove_tree(folder_);
}

bool Stage::is_ours() const {
  return run_.launch.place == 0 ||
         (made_here_ && may_access(folder_, F_OK) && !may_access(folder_ / takeover_mark, F_OK));
}

Bytes Stage::size() const { return is_ours() ? tree_size(folder_) : 0; }

std::vector<std::string> Stage::expanded(std::vector<std::string> paths) const {
  for (std::string& path : paths)
    path = expand_patterns(path, job_.spec, job_.user, run_.launch.attempt,
                           run_.launch.placement.nodes);
  return paths;
}

OutputFiles Stage::open_outputs() {
  return outputs_of(run_.launch, job_, [&](const std::string& path, bool keep) {
    const std::string file = folder_ / (spools_.empty() ? "output" : "errors");
    spools_.push_back({file, {.path = path, .empty_first = !keep, .umask = job_.spec.umask}});
    return open_file(file, O_WRONLY | O_CREAT | O_APPEND);
  });
}

bool Stage::begin(const std::string& keeper) {
  if (!made_here_ && run_.launch.place > 0) return false;
  const JobSpec& spec = job_.spec;
  porter_.emplace(keeper, "").socket();
  porter_->send(BeginStaging{
      keeper,
      host_station(spec.origin),
      directory(),
      {spec.directory, made_here_ ? expanded(spec.staging->in) : std::vector<std::string>{}},
      spools_});
  return true;
}

bool Stage::finish(bool with_results, bool all_required) {
  if (!porter_ || !is_ours()) return false;
  const bool is_first = run_.launch.place == 0;
  porter_->send(FinishStaging{
      with_results ? expanded(job_.spec.staging->out) : std::vector<std::string>{},
      all_required && is_first,
      {job_.spec.directory, is_first ? "" : run_.node,
       std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - begun_), job_.spec.umask}});
  return true;
}

void Stage::dismiss_porter() {
  if (!porter_) return;
  porter_->send(StopStaging{});
  while (receive_frame(porter_->descriptor())) {
  }
  porter_.reset();
}

}  // namespace braid
