// Refuses, at submission, a job that could never run.
#pragma once

#include "global/core/profile.hpp"

namespace braid {

/// The clusters that these names and aliases mean, in the site's order. No names mean all.
/// A name that the site does not know means none.
std::vector<std::size_t> clusters_named(const Layout& layout,
                                        const std::vector<std::string>& names);

/// Fails on a name that the site does not know.
void check_cluster_names(const Layout& layout, const std::vector<std::string>& names);

/// What the largest of these idle clusters' nodes lack, for a request that fits none of them.
std::string misfit(const std::vector<const Offer*>& clusters, const Request& request);

/// Why the cluster's rules keep out a job of this account and limit; nothing if they do not.
std::optional<std::string> barred_from(const ClusterState& cluster, const std::string& account,
                                       std::optional<Duration> limit);

/// Fails unless some cluster that the job may use could hold it within its account's `ceiling`.
/// `built` has each cluster's nodes, whether they are up or not.
void admit(std::span<const ClusterState> clusters, std::span<const Offer> built, const Shape& shape,
           const JobSpec& spec, const Resources& ceiling);

}  // namespace braid
