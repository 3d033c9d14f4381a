// braid-usage table|csv|json|swf KEYS FROM TO SITE_FILE FILE...: the work of `braid usage`.
// What was not given is an empty argument.
#include "analysis/usage/statement.hpp"
#include "analysis/usage/swf_export.hpp"
#include "common/usage/row_sources.hpp"

namespace braid {
namespace {

int usage(int argc, char** argv) {
  if (argc < 7) fail("braid usage starts this program; run that instead");
  const std::string_view form = argv[1];
  UsageQuery query{parse_keys(argv[2]), argv[3], argv[4]};
  std::optional<Prices> prices;
  if (const std::string site_file = argv[5]; !site_file.empty()) {
    prices = read_site_file(site_file).prices;
    if (!prices) fail("{} has no [prices]; add them, or leave -c out", site_file);
    query.prices = {price_row({}, *prices)};
  }
  const auto sources = open_sources({argv + 6, argv + argc});
  if (form == "swf") {
    export_swf(sources, query, stdout);
    return 0;
  }
  const std::string currency = prices ? prices->currency : currency_of(sources);
  const Totals totals = total_usage(sources, query);
  if (form == "table") fmt::print("{}", totals_table(query.by, totals, currency));
  if (form == "csv") fmt::print("{}", totals_csv(query.by, totals));
  if (form == "json") fmt::print("{}", totals_json(query.by, totals));
  return 0;
}

}  // namespace
}  // namespace braid

int main(int argc, char** argv) { return braid::run_program("braid", braid::usage, argc, argv); }
