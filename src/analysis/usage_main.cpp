// braid-usage table|json FILE...: the part of `braid usage` that needs HDF5.
#include "analysis/totals.hpp"
#include "common/base/failure.hpp"
#include "common/base/table.hpp"
#include "common/protocol/json.hpp"

namespace braid {
namespace {

std::string as_table(const std::vector<UsageTotal>& totals) {
  Table table({"ACCOUNT", "CLUSTER", ">ATTEMPTS", ">CORE-HOURS", ">STD CORE-HOURS", ">CPU-HOURS"});
  const auto add = [&](const UsageTotal& row) {
    table.add({row.account, row.cluster, std::to_string(row.attempts),
               format_hours(row.core_seconds), format_hours(row.standard_core_seconds),
               format_hours(row.cpu_seconds)});
  };
  UsageTotal all{.account = "(all)", .cluster = "(all)"};
  for (const UsageTotal& total : totals) {
    add(total);
    all.attempts += total.attempts;
    all.core_seconds += total.core_seconds;
    all.standard_core_seconds += total.standard_core_seconds;
    all.cpu_seconds += total.cpu_seconds;
  }
  add(all);
  return table.text();
}

int usage(int argc, char** argv) {
  if (argc < 3) fail("braid usage starts this program; run that instead");
  const auto totals = total_usage({argv + 2, argv + argc});
  fmt::print("{}", std::string_view(argv[1]) == "json" ? json_rows(totals) : as_table(totals));
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::usage, argc, argv); }
