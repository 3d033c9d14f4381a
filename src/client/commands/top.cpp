#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "client/commands/commands.hpp"
#include "client/render.hpp"
#include "client/run/terminal.hpp"
#include "common/base/cleanup.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid::commands {
namespace {

/// Adds a blank line, and at most so many lines of a table.
void add_lines(std::vector<std::string>& lines, const std::string& table, std::size_t most) {
  auto rows = split(table, '\n');
  rows.pop_back();
  if (rows.size() > most) {
    rows.resize(std::max<std::size_t>(most, 2) - 1);
    rows.emplace_back("...");
  }
  lines.emplace_back();
  lines.insert(lines.end(), rows.begin(), rows.end());
}

/// The shares that hold the most come first, so that they are the ones that fit.
std::vector<std::string> view_of(Connection& root, std::size_t height) {
  const auto clusters = root.ask(ListClusters{});
  auto shares = root.ask(ListShares{});
  const auto jobs = root.ask(ListJobs{.most = static_cast<std::int64_t>(height)});
  std::int64_t cores = 0;
  std::int64_t busy = 0;
  for (const ClusterView& cluster : clusters) {
    cores += cluster.cores;
    busy += cluster.allocated_cores;
  }
  std::vector lines{fmt::format("{}   {} of {} busy   fairness {:.1f}%", local_time(wall_time()),
                                busy, counted(cores, "core"),
                                shares.empty() ? 100 : 100 * shares.front().site_fairness)};
  std::ranges::sort(shares, {}, [](const ShareView& share) {
    return std::tuple(-share.dominant_share, -share.pending, share.account, share.user);
  });
  add_lines(lines, as_table(clusters), height / 4);
  add_lines(lines, as_brief_table(shares), height / 4);
  add_lines(lines, as_table(jobs), height - std::min(height, lines.size() + 1));
  return lines;
}

std::string_view clipped(std::string_view line, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t shown = 0; end < line.size(); ++end) {
    if ((line[end] & 0xC0) != 0x80 && ++shown > columns) break;
  }
  return line.substr(0, end);
}

void paint(const std::vector<std::string>& lines, TerminalSize size) {
  std::string screen = "\x1B[H";
  for (std::size_t i = 0; i < std::min<std::size_t>(lines.size(), size.rows); ++i) {
    const bool is_heading = i == 0 || lines[i - 1].empty();
    screen += fmt::format("{}\x1B[K{}{}\x1B[m", i == 0 ? "" : "\r\n", is_heading ? "\x1B[1m" : "",
                          clipped(lines[i], size.columns - 1));
  }
  write_all(STDOUT_FILENO, screen + "\x1B[J", "the terminal");
}

/// Without waiting for a scheduler that is away, so that keys still work.
std::vector<std::string> view_or_trouble(const Invocation& call, std::size_t height) {
  try {
    if (auto root = Connection::try_open(call.directory())) return view_of(*root, height);
  } catch (const Failure& failure) {
    return {printable(failure.what())};
  }
  return {"The scheduler is not answering. Press q to leave."};
}

}  // namespace

int top(Invocation& call) {
  Duration interval = std::chrono::seconds{2};
  call.parse_only({{"interval", 'd', "SECONDS", "the time between refreshes (default: 2)",
                    [&](const std::string& text) {
                      interval = std::chrono::seconds{parse_count(text, 1, 3600)};
                    }}});
  if (Connection root = call.connect(); ::isatty(STDOUT_FILENO) == 0) {
    constexpr std::size_t page = 100;
    fmt::print("{}\n", join(view_of(root, page), "\n"));
    return 0;
  }

  sigset_t held;
  ::sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGWINCH}) ::sigaddset(&held, signal);
  ::sigprocmask(SIG_BLOCK, &held, nullptr);
  const Descriptor signals(::signalfd(-1, &held, SFD_CLOEXEC));
  const RawTerminal raw;
  write_all(STDOUT_FILENO, "\x1B[?1049h\x1B[?25l",
            "the terminal");  // the other screen, and no cursor
  const Cleanup restore([] { ::dprintf(STDOUT_FILENO, "\x1B[?25h\x1B[?1049l"); });
  for (;;) {
    const TerminalSize size = terminal_size();
    paint(view_or_trouble(call, size.rows), size);
    std::array<pollfd, 2> events{
        {{signals.get(), POLLIN, 0}, {::isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : -1, POLLIN, 0}}};
    ::poll(events.data(), events.size(), static_cast<int>(interval / std::chrono::milliseconds{1}));
    if (signalfd_siginfo signal{}; events[0].revents != 0 &&
                                   ::read(signals.get(), &signal, sizeof signal) > 0 &&
                                   signal.ssi_signo != SIGWINCH)
      return 0;
    constexpr std::string_view leaving = "qQ\x03\x04";
    if (char key = 0; events[1].revents != 0 && (::read(STDIN_FILENO, &key, 1) <= 0 ||
                                                 leaving.find(key) != std::string_view::npos))
      return 0;
  }
}

}  // namespace braid::commands
