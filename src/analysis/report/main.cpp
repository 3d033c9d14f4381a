// braid-report page|compare|live|data FROM TO OUTPUT FILE...: the work of `braid report`, and the
// history that `braid web` shows. An output of "-" is standard output.
#include <fcntl.h>
#include <unistd.h>

#include "analysis/report/summary.hpp"
#include "common/base/text.hpp"
#include "common/os/process.hpp"

namespace braid {
namespace {

constexpr std::size_t timeline_budget = 300'000;
constexpr std::string_view page_start = "<!doctype html>";

/// With no '<' in it, nothing in the data can end its element.
std::string page_with(const Json& data) {
  const auto part = [](const std::string& name) {
    return read_file(installed("share/braid/report/" + name), 16 * mebibyte);
  };
  std::string script;
  for (const char* name : {"words", "charts", "timeline", "sections", "live", "main"})
    script += part(name + std::string(".js"));
  return fmt::format(fmt::runtime(part("page.html")), fmt::arg("style", part("page.css")),
                     fmt::arg("data", join(split(json_text(data), '<'), "\\u003c")),
                     fmt::arg("library", part("chart.min.js")), fmt::arg("script", script));
}

void write_page(const std::filesystem::path& output, std::string_view page) {
  const bool is_file = !std::filesystem::exists(output) || std::filesystem::is_regular_file(output);
  write_all(
      open_file(is_file ? draft_of(output) : output, O_WRONLY | O_CREAT | O_TRUNC, 0666).get(),
      page, output.string());
  if (is_file) publish(std::filesystem::absolute(output));
}

/// A slip such as "-o usage.h5" must cost nothing.
void check_is_replaceable(const std::string& output) {
  if (!std::filesystem::is_regular_file(output)) return;
  const std::string start = read_piece(open_file(output, O_RDONLY).get(), 0, output);
  if (!start.empty() && !start.starts_with(page_start))
    fail("{} exists and is not a report; name another file", output);
}

int report(int argc, char** argv) {
  if (argc < 6) fail("braid report starts this program; run that instead");
  const std::string_view form = argv[1];
  const std::string output = argv[4];
  const std::vector<std::string> files(argv + 5, argv + argc);
  check_is_replaceable(output);
  Json runs = Json::array();
  if (form == "compare") {
    for (const std::string& file : files)
      runs.push_back(
          summary_of(open_sources({file}), argv[2], argv[3], timeline_budget / files.size()));
  } else {
    runs.push_back(summary_of(open_sources(files), argv[2], argv[3], timeline_budget));
  }
  const Json data{{"is_live", form == "live" || form == "data"}, {"runs", std::move(runs)}};
  const std::string text = form == "data" ? json_text(data) : page_with(data);
  output == "-" ? write_all(STDOUT_FILENO, text, "the report") : write_page(output, text);
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::report, argc, argv); }
