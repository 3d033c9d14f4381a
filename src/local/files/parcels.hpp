// Which files a job's staging paths mean, and how its results join those already at home.
#pragma once

#include "common/protocol/files.hpp"
#include "local/files/archive.hpp"

namespace braid {

/// A path below `directory` keeps its place, and any other arrives under its last name. Fails if
/// one matches nothing, or if two would arrive under one name.
std::vector<Parcel> inputs_in(const std::filesystem::path& directory,
                              const std::vector<std::string>& paths);

/// Fails on a path that leads out of `folder`. Those that match nothing are added to `unmatched`.
std::vector<Parcel> results_in(const std::filesystem::path& folder,
                               const std::vector<std::string>& paths,
                               std::vector<std::string>& unmatched);

/// Moves all that is in `arrived` to its place in the request's directory, and syncs it. It follows
/// no link there, and never replaces a folder.
void merge_results(const std::filesystem::path& arrived, const TakeResults& request,
                   Time job_start);

}  // namespace braid
