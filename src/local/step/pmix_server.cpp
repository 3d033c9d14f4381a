#include "local/step/pmix_server.hpp"

#include <hwloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

#include <numeric>
#include <span>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/site/hosts.hpp"

namespace braid {
namespace {

/// The library's callbacks carry no pointer of ours.
PmixServer* the_server = nullptr;

void check(pmix_status_t status, std::string_view what) {
  if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
    fail("PMIx cannot {}: {}", what, ::PMIx_Error_string(status));
}

pmix_proc_t process_of(const StepLaunch& launch, int task) {
  pmix_proc_t process{.rank = static_cast<pmix_rank_t>(task)};
  launch.name.copy(process.nspace, PMIX_MAX_NSLEN);
  return process;
}

/// The library keeps pointers into these, and they last as long as the process.
class Settings {
 public:
  void add(const char* key, const void* value, pmix_data_type_t type) {
    check(::PMIx_Info_load(&entries_.emplace_back(), key, value, type), key);
  }
  void add(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }
  void add(const char* key, std::uint32_t count) { add(key, &count, PMIX_UINT32); }
  void set(const char* key, bool flag) { add(key, &flag, PMIX_BOOL); }

  pmix_info_t* data() { return entries_.data(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  std::vector<pmix_info_t> entries_;
};

/// Finding the devices takes longer than all else in a step's start, and each task would do it
/// again. It is done once, with the whole node in view, and kept in `file`.
hwloc_topology_t node_topology(const std::string& file, const std::string& draft) {
  const bool is_kept = ::access(file.c_str(), R_OK) == 0;
  ::setenv("HWLOC_COMPONENTS", "-gl", 0);
  if (is_kept) ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail_errno("hwloc cannot start");
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  hwloc_topology_set_flags(
      topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  if (is_kept) hwloc_topology_set_xml(topology, file.c_str());
  if (hwloc_topology_load(topology) != 0) fail_errno("hwloc cannot read this machine");
  hwloc_topology_allow(topology, nullptr, nullptr, HWLOC_ALLOW_FLAG_ALL);
  if (!is_kept && hwloc_topology_export_xml(topology, draft.c_str(), 0) == 0)
    ::rename(draft.c_str(), file.c_str());
  return topology;
}

/// The library leaves Nagle's algorithm on in its clients, so MPI_Finalize would wait 40 ms for an
/// acknowledgement after the last fence. It does not show its sockets, but has the only TCP ones
/// here.
void acknowledge_at_once(int tasks) {
  constexpr int on = 1;
  for (int fd = 0; fd < 64 + (3 * tasks); ++fd)
    ::setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

}  // namespace

/// These run on the library's thread, so they copy what they are given and pass it to the reactor.
struct PmixCallbacks {
  static PmixServer::Delivery delivery(pmix_modex_cbfunc_t done, void* token) {
    return [done, token](int status, const std::string& data) {
      auto* copy = new std::string(data);
      done(
          status, copy->data(), copy->size(), token,
          [](void* used) { delete static_cast<std::string*>(used); }, copy);
    };
  }

  static pmix_status_t later(Callback action) {
    the_server->reactor_.post(std::move(action));
    return PMIX_SUCCESS;
  }

  static pmix_status_t connected(const pmix_proc_t* process, void* /*own*/, pmix_op_cbfunc_t done,
                                 void* token) {
    return later([task = static_cast<int>(process->rank), done, token] {
      the_server->finalized_.erase(task);
      if (!std::exchange(the_server->joined_, true)) the_server->report_(Joined{});
      if (done != nullptr) done(PMIX_SUCCESS, token);
    });
  }

  static pmix_status_t finalized(const pmix_proc_t* process, void* /*own*/, pmix_op_cbfunc_t done,
                                 void* token) {
    return later([task = static_cast<int>(process->rank), done, token] {
      the_server->finalized_.insert(task);
      done(PMIX_SUCCESS, token);
    });
  }

  static pmix_status_t aborted(const pmix_proc_t* process, void* /*own*/, int status,
                               const char* /*message*/, pmix_proc_t* /*victims*/,
                               std::size_t /*count*/, pmix_op_cbfunc_t done, void* token) {
    return later([task = process->rank, status, done, token] {
      // Only the low byte reaches a shell, and an abort must not look like success.
      the_server->report_(Aborted{
          {std::max(1, status & 0xff), fmt::format("task {} on node {} aborted with code {}", task,
                                                   the_server->launch_.step.berth.node, status)}});
      done(PMIX_SUCCESS, token);
    });
  }

  static pmix_status_t fence(const pmix_proc_t* processes, std::size_t count,
                             const pmix_info_t* /*info*/, std::size_t /*entries*/, char* data,
                             std::size_t size, pmix_modex_cbfunc_t done, void* token) {
    std::set<int> tasks;
    for (const pmix_proc_t& process : std::span(processes, count))
      tasks.insert(static_cast<int>(process.rank));
    if (tasks.contains(static_cast<int>(PMIX_RANK_WILDCARD))) tasks.clear();
    return later([part = Fence{{tasks.begin(), tasks.end()}, {data, data + size}}, done, token] {
      the_server->fences_[part.tasks].push_back(delivery(done, token));
      the_server->report_(part);
    });
  }

  static pmix_status_t fetch(const pmix_proc_t* process, const pmix_info_t* /*info*/,
                             std::size_t /*entries*/, pmix_modex_cbfunc_t done, void* token) {
    if (process->nspace != the_server->launch_.name || process->rank > PMIX_RANK_VALID)
      return PMIX_ERR_NOT_FOUND;
    return later([task = static_cast<int>(process->rank), done, token] {
      the_server->fetches_.emplace(task, delivery(done, token));
      the_server->report_(Fetch{task, the_server->launch_.step.place});
    });
  }

  static void fetched(pmix_status_t status, char* data, std::size_t size, void* token) {
    const std::unique_ptr<Fetch> request(static_cast<Fetch*>(token));
    later(
        [answer = Fetched{*request, status, {data, data + size}}] { the_server->report_(answer); });
  }

  /// The library removes a dead task's shared memory itself, but only for a host that has this.
  static pmix_status_t control(const pmix_proc_t* /*asker*/, const pmix_proc_t* /*targets*/,
                               std::size_t /*count*/, const pmix_info_t* /*info*/,
                               std::size_t /*entries*/, pmix_info_cbfunc_t /*done*/,
                               void* /*token*/) {
    return PMIX_ERR_NOT_SUPPORTED;
  }
};

PmixServer::PmixServer(Reactor& reactor, const StepLaunch& launch, Reporter report)
    : reactor_(reactor),
      launch_(launch),
      report_(std::move(report)),
      folder_(launch.scratch + "/step-XXXXXX"),
      after_fence_(reactor, [this] { acknowledge_at_once(launch_.step.berth.tasks); }) {
  the_server = this;
  if (::mkdtemp(folder_.data()) == nullptr) fail_errno("cannot make a folder in " + launch.scratch);
  ::setenv("PMIX_MCA_gds", "hash",
           1);  // the shared-memory stores take longer to set up than they save
  ::setenv("PMIX_MCA_pmix_server_fence_localonly_opt", "0", 1);  // so that every fence is seen

  static pmix_server_module_t module{.client_connected = PmixCallbacks::connected,
                                     .client_finalized = PmixCallbacks::finalized,
                                     .abort = PmixCallbacks::aborted,
                                     .fence_nb = PmixCallbacks::fence,
                                     .direct_modex = PmixCallbacks::fetch,
                                     .job_control = PmixCallbacks::control};
  Settings settings;
  settings.add(PMIX_SERVER_TMPDIR, folder_);
  settings.add(PMIX_SYSTEM_TMPDIR, folder_);
  settings.add(PMIX_HOSTNAME, host_alias(launch.step.berth.node, launch.step.place));
  settings.set(PMIX_HOSTNAME_KEEP_FQDN, true);
  static std::string source = "hwloc";
  const pmix_topology_t topology{source.data(),
                                 node_topology(launch.topology_file, folder_ + "/topology.xml")};
  settings.add(PMIX_TOPOLOGY2, &topology, PMIX_TOPO);
  settings.set(PMIX_SERVER_SHARE_TOPOLOGY, true);
  ::setenv("PMIX_MCA_pmix_hwloc_hole_kind", "none", 1);  // by XML, and not by shared memory
  check(::PMIx_server_init(&module, settings.data(), settings.size()), "start its server");
  register_step();
}

PmixServer::~PmixServer() {
  ::PMIx_server_finalize();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void PmixServer::register_step() const {
  const Step& step = launch_.step;
  std::vector<std::string> nodes;
  std::vector<std::string> tasks;
  int total = 0;
  for (std::size_t place = 0; place < step.nodes.size(); ++place) {
    std::vector<int> there(step.tasks[place]);
    std::iota(there.begin(), there.end(), std::exchange(total, total + step.tasks[place]));
    nodes.push_back(host_alias(step.nodes[place], place));
    tasks.push_back(fmt::format("{}", fmt::join(there, ",")));
  }
  char* node_map = nullptr;
  char* task_map = nullptr;
  check(::PMIx_generate_regex(join(nodes, ",").c_str(), &node_map), "map the nodes");
  check(::PMIx_generate_ppn(join(tasks, ";").c_str(), &task_map), "map the tasks");

  Settings settings;
  for (const char* key : {PMIX_JOB_SIZE, PMIX_UNIV_SIZE, PMIX_MAX_PROCS}) settings.add(key, total);
  settings.add(PMIX_JOBID, launch_.name);
  settings.add(PMIX_APPNUM, 0U);
  settings.add(PMIX_NODE_MAP, node_map, PMIX_REGEX);
  settings.add(PMIX_PROC_MAP, task_map, PMIX_REGEX);
  settings.add(PMIX_TMPDIR, folder_);
  settings.add(PMIX_NSDIR, folder_);
  check(::PMIx_server_register_nspace(process_of(launch_, 0).nspace, step.berth.tasks,
                                      settings.data(), settings.size(), nullptr, nullptr),
        "register the step");
}

void PmixServer::admit(int task, Environment& environment) const {
  const pmix_proc_t process = process_of(launch_, task);
  check(
      ::PMIx_server_register_client(&process, ::geteuid(), ::getegid(), nullptr, nullptr, nullptr),
      "register a task");
  char** entries = nullptr;
  check(::PMIx_server_setup_fork(&process, &entries), "prepare a task");
  for (char** entry = entries; *entry != nullptr; ++entry) environment.set(*entry);
}

void PmixServer::obey(const Fence& whole) {
  auto& waiting = fences_[whole.tasks];
  if (waiting.empty()) return;
  waiting.front()(PMIX_SUCCESS, whole.data);
  waiting.pop_front();
  after_fence_.fire_within(std::chrono::milliseconds{2});
}

void PmixServer::obey(const Fetch& request) const {
  const pmix_proc_t process = process_of(launch_, request.task);
  check(::PMIx_server_dmodex_request(&process, PmixCallbacks::fetched, new Fetch(request)),
        "look a task up");
}

void PmixServer::obey(const Fetched& answer) {
  if (const auto waiting = fetches_.extract(answer.request.task))
    waiting.mapped()(answer.status, answer.data);
}

}  // namespace braid
