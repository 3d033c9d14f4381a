// Refuses, at submission, a job that could never run.
#pragma once

#include "common/job/job.hpp"
#include "common/site/layout.hpp"

namespace braid {

/// The clusters that these names and aliases mean, in the site's order. No names mean all.
/// A name that the site does not know means none.
std::vector<std::size_t> clusters_named(const Layout& layout,
                                        const std::vector<std::string>& names);

/// Fails on a name that the site does not know.
void check_cluster_names(const Layout& layout, const std::vector<std::string>& names);

/// Fails unless some node that the job may use could hold it within its account's `ceiling`.
void admit(const Layout& layout, const JobSpec& spec, const Resources& ceiling);

}  // namespace braid
