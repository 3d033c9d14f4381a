// What a client asks the root. Each request names its `Reply`; any may get a `Refusal` instead.
#pragma once

#include <variant>

#include "common/hpl/result.hpp"
#include "common/protocol/replies.hpp"
#include "common/protocol/views.hpp"

namespace braid {

/// The root does not know which clusters see the job's directory. The client is to have these nodes
/// look, and ask again.
struct Unsurveyed {
  struct Lookout {
    std::string cluster;
    std::string node;  ///< Empty if the whole cluster is on the client's own host.
  };
  std::vector<Lookout> lookouts;
};

struct SubmitJob {
  using Reply = JobId;
  Submission submission;
  bool surveyed = false;
};

/// Asks how a job would fare, without submitting it.
struct TryJob {
  using Reply = WhyView;
  JobSpec spec;
  bool surveyed = false;
};

struct ExplainJob {
  using Reply = WhyView;
  JobRef job;
};

struct ListJobs {
  using Reply = std::vector<JobView>;
  bool ended_too = false;
  std::optional<std::int64_t> most;  ///< If so, of the open jobs, with those that run first.
};

struct ShownJob {
  JobView view;
  JobDetail detail;
};

struct ShowJob {
  using Reply = ShownJob;
  JobRef job;
};

struct OutputFile {
  std::string path;
  std::string host;  ///< One that sees it.
};

/// The files that a job, or each of these tasks, has written to.
struct ListOutputs {
  using Reply = std::vector<OutputFile>;
  JobRef job;
  bool errors = false;
};

/// Answered when they have all ended, with the ones that did not complete. `all` is the caller's.
struct WaitForJobs {
  using Reply = std::vector<JobView>;
  std::vector<JobRef> jobs;
  bool all = false;
};

struct CancelJobs {
  using Reply = Done;
  std::vector<JobRef> jobs;
};

struct HoldJobs {
  using Reply = Done;
  std::vector<JobRef> jobs;
  bool held = true;
};

struct RequeueJobs {
  using Reply = Done;
  std::vector<JobRef> jobs;
};

struct GetSpec {
  using Reply = JobSpec;
  JobRef job;
};

struct UpdateJob {
  using Reply = Done;
  JobRef job;
  JobSpec spec;
};

struct TaskCount {
  std::int64_t waiting = 0;
  std::int64_t running = 0;
};

struct CountTasks {
  using Reply = TaskCount;
  std::vector<JobRef> jobs;  ///< Each counts whole. Empty for all the caller's.
};

struct ListClusters {
  using Reply = std::vector<ClusterView>;
};

struct ListNodes {
  using Reply = std::vector<NodeView>;
  std::vector<std::string> clusters;  ///< Empty for all.
};

struct ListShares {
  using Reply = std::vector<ShareView>;
};

struct Reload {
  using Reply = Done;
  std::string file;  ///< Empty for the one that the site has.
};

struct Closed {
  Closure closure;
  std::vector<JobId> running;  ///< The jobs whose limits let them run into it.
};

struct CloseNodes {
  using Reply = Closed;
  Closure closure;  ///< Its nodes may be ranges and clusters too.
};

struct ResumeNodes {
  using Reply = Done;
  std::vector<std::string> nodes;
};

/// An operator's word that these absent nodes run nothing any more.
struct AbandonNodes {
  using Reply = Done;
  std::vector<std::string> nodes;
};

struct BackUp {
  using Reply = Done;
  std::string directory;
};

struct ListWindows {
  using Reply = std::vector<Closure>;
};

struct CancelWindow {
  using Reply = Done;
  std::int64_t id = 0;
};

struct ProbeNodes {
  using Reply = std::vector<ProbeView>;
  std::vector<std::string> clusters;  ///< Empty for all.
};

/// Records what netlib's HPL printed in a job.
struct RecordHpl {
  using Reply = std::vector<ProbeView>;
  std::string node;
  std::vector<HplResult> results;
};

/// Answered when usage.h5 holds everything up to now.
struct RefreshUsage {
  using Reply = std::vector<std::string>;  ///< What is damaged, and so missing from it.
};

/// An HDF5 file with the rows of /jobs that the caller may see.
struct UsageRows {
  std::string image;
};

struct FetchUsage {
  using Reply = UsageRows;
};

struct Stopped {
  int last_process = 0;  ///< When it has exited, so has the whole world.
  std::int64_t interrupted = 0;
  std::int64_t left_running = 0;
  std::optional<std::string> usage_error;  ///< Why usage.h5 is not up to date.
};

struct StopSite {
  using Reply = Stopped;
  bool keep_jobs = false;
};

using ClientRequest =
    std::variant<SubmitJob, TryJob, ExplainJob, ListJobs, ShowJob, ListOutputs, WaitForJobs,
                 CancelJobs, HoldJobs, RequeueJobs, GetSpec, UpdateJob, CountTasks, ListClusters,
                 ListNodes, ListShares, Reload, CloseNodes, ResumeNodes, AbandonNodes, BackUp,
                 ListWindows, CancelWindow, ProbeNodes, RecordHpl, RefreshUsage, StopSite,
                 FetchUsage>;

/// A request may be sent again to the next root. One that has been carried out is known by its
/// token, and gets the same answer.
struct Asked {
  std::string token;
  ClientRequest request;
};

using ClientReply =
    std::variant<Refusal, Unsurveyed, Done, JobId, JobSpec, TaskCount, ShownJob, WhyView, Closed,
                 Stopped, std::vector<Closure>, std::vector<JobView>, std::vector<OutputFile>,
                 std::vector<std::string>, std::vector<ClusterView>, std::vector<NodeView>,
                 std::vector<ShareView>, std::vector<ProbeView>, UsageRows>;

/// Room for the largest script beside the largest environment and arguments that Linux passes.
inline constexpr Bytes max_request_size = 16 * mebibyte;

}  // namespace braid
