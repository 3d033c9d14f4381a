#include "analysis/usage/sources.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>

#include "common/base/text.hpp"
#include "common/os/files.hpp"
#include "common/os/when.hpp"

namespace braid {

Source::Source(std::string name) : name_(std::move(name)) {
  try {
    header_ = read_header(file_);
  } catch (const Failure& failure) {
    refuse(failure);
  }
}

Hdf5File Source::open() const {
  if (name_ != "-") open_file(name_, O_RDONLY);  // for a plainer message than HDF5's
  try {
    return name_ == "-"
               ? of_known_format(Hdf5File::open_image(read_all(STDIN_FILENO, 4 * gibibyte, "it")))
               : open_usage_file(name_);
  } catch (const Failure& failure) {
    refuse(failure);
  }
}

void Source::refuse(const Failure& failure) const {
  fail("cannot use {} ({}); give a whole usage.h5 from a run directory", name_, failure.what());
}

Span Source::enter_zone(const std::string& from, const std::string& to) const {
  // The C library would take a zone that it cannot find for UTC. One with a digit is a rule itself.
  const std::string& zone = header_.time_zone;
  if (zone != "UTC" && zone.find_first_of("0123456789") == std::string::npos &&
      !may_access(std::filesystem::path("/usr/share/zoneinfo") / zone, R_OK))
    fail("{} is in time zone {}, which this machine does not know; install tzdata", name_, zone);
  ::setenv("TZ", zone.c_str(), 1);
  ::tzset();
  Span span;
  if (!from.empty())
    span.from = to_seconds(at_place("--from", [&] { return parse_past(from).first; }));
  if (!to.empty()) span.to = to_seconds(at_place("--to", [&] { return parse_past(to).second; }));
  if (span.from >= span.to) fail("--from is not before --to; swap them");
  return span;
}

double Source::end_of(const JobRow& job) const {
  constexpr double year_5000 = 1e11;
  constexpr double century = 3.2e9;
  const double end = std::isnan(job.end) ? std::max(job.start, header_.as_of) : job.end;
  const bool is_possible =
      job.start > -century && job.start <= end && end < year_5000 && end - job.start < century;
  if (!is_possible) fail("an attempt runs from {} to {}", job.start, end);
  return end;
}

std::string currency_of(const std::vector<Source>& sources) {
  std::string currency;
  for (const Source& source : sources) {
    const std::string& own = source.header().currency;
    if (!own.empty() && !currency.empty() && own != currency)
      fail("{} has costs in {}, and another file in {}; take them one at a time", source.name(),
           own, currency);
    if (!own.empty()) currency = own;
  }
  return currency;
}

std::vector<Source> open_sources(const std::vector<std::string>& names) {
  std::vector<Source> all(names.begin(), names.end());
  std::vector<Source> latest;
  std::vector<bool> is_kept(all.size(), true);
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t j = 0; j < all.size() && is_kept[i]; ++j) {
      const UsageHeader& own = all[i].header();
      const UsageHeader& other = all[j].header();
      is_kept[i] = own.site != other.site || std::pair(own.as_of, i) >= std::pair(other.as_of, j);
      if (is_kept[i]) continue;
      fmt::print(stderr,
                 "braid: passing over {}, since {} is of the same site and has all its rows\n",
                 printable(all[i].name()), printable(all[j].name()));
    }
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_kept[i]) latest.push_back(std::move(all[i]));
  }
  return latest;
}

}  // namespace braid
