// braid-web DIR PORT: the work of `braid web`. It asks the root only what shows no script or
// environment.
#include <unistd.h>

#include <mutex>

#include "client/connection.hpp"
#include "client/render.hpp"
#include "client/usage_source.hpp"
#include "client/web/metrics.hpp"
#include "client/web/server.hpp"
#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"
#include "common/trust/digest.hpp"

namespace braid {
namespace {

constexpr const char* json_type = "application/json";

class Pages {
 public:
  Pages(RunDirectory directory, std::string token)
      : directory_(std::move(directory)), token_(std::move(token)) {}

  WebReply answer(const WebRequest& request) {
    if (!same_secret(request.token, token_))
      return {.status = 401, .body = "open the address that braid web printed, with its token\n"};
    try {
      return page_at(request.path);
    } catch (const std::exception& error) {
      return {.status = 503, .body = printable(error.what()) + "\n"};
    }
  }

 private:
  struct Kept {
    std::string text;
    Time until;
  };

  [[nodiscard]] Connection connect() const {
    auto root = Connection::try_open(directory_, std::chrono::seconds{3});
    if (!root) fail("the scheduler is not answering");
    return std::move(*root);
  }

  WebReply page_at(const std::string& path) {
    constexpr std::string_view why = "/why/";
    if (path == "/") return {.type = "text/html; charset=utf-8", .body = report("live")};
    if (path == "/report.json") return {.type = json_type, .body = report("data")};
    if (path == "/now.json") return {.type = json_type, .body = now()};
    if (path == "/metrics") {
      Connection root = connect();
      return {.type = "text/plain; version=0.0.4; charset=utf-8",
              .body = metrics_text(root.ask(ListClusters{}), root.ask(ListNodes{}),
                                   root.ask(ListShares{}))};
    }
    if (!path.starts_with(why)) return {.status = 404, .body = "there is no such page\n"};
    WhyView view = connect().ask(ExplainJob{parse_job_ref(path.substr(why.size()))});
    if (has_ended(view.state))
      view.explanation = "it has ended";  // the reason may name its command
    return {.type = json_type, .body = as_json(view)};
  }

  [[nodiscard]] std::string now() const {
    constexpr std::int64_t most_jobs = 500;
    Connection root = connect();
    const auto jobs = root.ask(ListJobs{.most = most_jobs});
    return fmt::format(R"({{"clusters":{},"shares":{},"jobs":{},"is_cut_short":{}}})",
                       as_json(root.ask(ListClusters{})), as_json(root.ask(ListShares{})),
                       as_json(jobs), std::ssize(jobs) == most_jobs);
  }

  /// It is kept for twenty times as long as it took to make.
  std::string report(const std::string& form) {
    const std::scoped_lock one_at_a_time(reporting_);
    Kept& kept = reports_[form];
    const Time start = steady_time();
    if (start < kept.until) return kept.text;
    const UsageSource source = usage_of(directory_);
    const Descriptor output = memory_file();
    const int status = reap(spawn(
        {.arguments = {installed("libexec/braid/braid-report"), form, "", "", "-", source.argument},
         .environment = Environment::current(),
         .descriptors = {source.input.get(), output.get(), output.get()}}));
    ::lseek(output.get(), 0, SEEK_SET);
    std::string text = read_all(output.get(), gibibyte, "the report");
    if (status != 0) fail("{}", last_line_of(text));
    kept = {std::move(text), start + (20 * (steady_time() - start))};
    return kept.text;
  }

  RunDirectory directory_;
  std::string token_;
  std::mutex reporting_;
  std::map<std::string, Kept> reports_;
};

int web(int argc, char** argv) {
  constexpr std::size_t shortest_token = 16;
  if (argc != 3) fail("braid web starts this program; run that instead");
  const RunDirectory directory(argv[1]);
  std::ignore = Connection(directory);
  const std::string token = variable("BRAID_WEB_TOKEN").value_or(new_key());
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  if (token.size() < shortest_token || !std::ranges::all_of(token, is_plain))
    fail("BRAID_WEB_TOKEN needs {} or more letters, digits, - and _, and nothing else",
         shortest_token);
  Pages pages(directory, token);
  serve_web(
      std::stoi(argv[2]),
      [&](int port) {
        fmt::print("http://127.0.0.1:{}/?token={}\n", port, token);
        std::fflush(stdout);
      },
      [&](const WebRequest& request) { return pages.answer(request); });
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::web, argc, argv); }
