#include "common/hpl/result.hpp"

#include <climits>
#include <cmath>

#include "common/base/text.hpp"

namespace braid {
namespace {

/// Reads "WR11C2R4  4000  192  1  2  0.58  7.314e+01".
std::optional<HplResult> parse_timing(const std::vector<std::string>& fields) {
  if (fields.size() != 7 || !(fields[0].starts_with("WR") || fields[0].starts_with("WC"))) {
    return std::nullopt;
  }
  const auto n = to_number<int>(fields[1]);
  const auto nb = to_number<int>(fields[2]);
  const auto p = to_number<int>(fields[3]);
  const auto q = to_number<int>(fields[4]);
  const auto gflops = to_number<double>(fields[6]);
  if (!n || !nb || !p || !q || !gflops || std::abs(std::int64_t{*p} * *q) > INT_MAX)
    return std::nullopt;
  return HplResult{*n, *nb, *p, *q, *p * *q, *gflops, NAN};
}

}  // namespace

std::vector<HplResult> parse_hpl_output(std::string_view text) {
  std::vector<HplResult> results;
  for (const auto& line : split(text, '\n')) {
    const auto fields = words(line);
    if (auto result = parse_timing(fields)) results.push_back(std::move(*result));
    // "||Ax-b||_oo/(eps*(...)*N)=  0.0026458 ...... PASSED"
    if (!results.empty() && line.starts_with("||Ax-b||") && fields.size() >= 4 &&
        (fields.back() == "PASSED" || fields.back() == "FAILED")) {
      results.back().residual = to_number<double>(fields[fields.size() - 3]).value_or(NAN);
      results.back().passed = fields.back() == "PASSED";
    }
  }
  return results;
}

}  // namespace braid
