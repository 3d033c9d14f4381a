#include "local/files/parcels.hpp"

#include "common/os/process.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

bool stays_below(const fs::path& path) {
  return path.is_relative() && *path.lexically_normal().begin() != "..";
}

void sync_tree(const fs::path& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink()) sync_file(entry.path());
  }
}

void merge(const fs::path& from, const fs::path& to, const TakeResults& request, Time job_start) {
  const std::vector<fs::path> arrivals{fs::directory_iterator(from), fs::directory_iterator()};
  for (const fs::path& source : arrivals) {
    fs::path target = to / source.filename();
    struct stat old{};
    if (::lstat(target.c_str(), &old) == 0) {
      const bool is_folder = fs::is_directory(fs::symlink_status(source));
      if (is_folder != S_ISDIR(old.st_mode)) {
        fail("{} is in the way, since it is {}", target.string(),
             is_folder ? "a file or a link, not a folder" : "a folder");
      }
      if (is_folder) {
        merge(source, target, request, job_start);
        continue;
      }
      const Time changed(std::chrono::seconds{old.st_ctim.tv_sec} +
                         Duration{old.st_ctim.tv_nsec / 1000});
      if (!request.node.empty() && changed >= job_start) target += "." + request.node;
    }
    if (::rename(source.c_str(), target.c_str()) != 0)
      fail_errno("cannot write " + target.string());
  }
  sync_file(to);
}

}  // namespace

std::vector<Parcel> inputs_in(const fs::path& directory, const std::vector<std::string>& paths) {
  std::map<fs::path, fs::path> sources;
  for (const std::string& path : paths) {
    const auto found = matches_of(path, directory);
    if (found.empty()) fail("there is no {} on host {}", (directory / path).string(), host_name());
    for (const fs::path& each : found) {
      const fs::path source = directory / each;
      const fs::path name = stays_below(each) ? each.lexically_normal() : each.filename();
      if (name.empty() || name == "..")
        fail("{} has no name to arrive under; name the folder itself", each.string());
      const auto [other, is_new] = sources.try_emplace(name, source);
      if (!is_new && other->second.lexically_normal() != source.lexically_normal()) {
        fail("{} and {} would both arrive as {}", other->second.string(), source.string(),
             name.string());
      }
    }
  }
  std::vector<Parcel> parcels;
  parcels.reserve(sources.size());
  for (const auto& [name, source] : sources) parcels.push_back({source, name});
  return parcels;
}

std::vector<Parcel> results_in(const fs::path& folder, const std::vector<std::string>& paths,
                               std::vector<std::string>& unmatched) {
  const fs::path real = fs::canonical(folder);
  std::vector<Parcel> parcels;
  for (const std::string& path : paths) {
    const auto found = matches_of(path, folder);
    if (found.empty()) unmatched.push_back(path);
    for (const fs::path& each : found) {
      const fs::path parent = fs::canonical((folder / each).parent_path());
      if (!stays_below(each) || !stays_below(parent.lexically_relative(real)))
        fail("{} leads out of the job's folder", each.string());
      parcels.push_back({parent / each.filename(), each.lexically_normal()});
    }
  }
  return parcels;
}

void merge_results(const fs::path& arrived, const TakeResults& request, Time job_start) {
  sync_tree(arrived);
  merge(arrived, request.directory, request, job_start);
}

}  // namespace braid
