#include "global/usage/segments.hpp"

#include <cmath>
#include <map>

#include "common/base/failure.hpp"
#include "common/base/text.hpp"
#include "common/os/files.hpp"

namespace braid {
namespace {

namespace fs = std::filesystem;

/// The seconds between the samples that a segment of so many checkpoints keeps; 0 for all.
double spacing_in(std::int64_t width) {
  constexpr auto step = static_cast<std::int64_t>(Segments::merge_count);
  if (width < step * step) return 0;
  if (width < step * step * step) return 600;
  return width < step * step * step * step ? 3600 : 6 * 3600;
}

/// Copies one table, with only the first checkpoint in each stretch of so many seconds.
template <class Row>
class Thinner {
 public:
  Thinner(Hdf5File& file, double spacing) : rows_(file), spacing_(spacing) {}

  void copy(const Hdf5File& from) {
    if (!from.has_table(Row::table)) return;
    read_table<Row>(from, [&](const Row& row) {
      if (spacing_ == 0 || is_first(row)) rows_.add(row);
    });
  }

  void flush() { rows_.flush(); }

 private:
  /// Each leader has its own clock.
  bool is_first(const Row& row) {
    std::string source;
    if constexpr (requires { row.cluster; }) source = row.cluster;
    double& kept = kept_.try_emplace(source, row.time).first->second;
    if (std::floor(row.time / spacing_) != std::floor(kept / spacing_)) kept = row.time;
    return row.time == kept;
  }

  TableWriter<Row> rows_;
  double spacing_;
  std::map<std::string, double> kept_;
};

}  // namespace

Segments::Segments(fs::path folder) : folder_(std::move(folder)) {
  fs::create_directories(folder_);
  std::vector<Range> found;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const auto ends = split(entry.path().stem().string(), '-');
    const Range range{to_number<std::int64_t>(ends.front()).value_or(0),
                      to_number<std::int64_t>(ends.back()).value_or(0)};
    if (entry.path() == path_of(range)) found.push_back(range);
  }
  std::ranges::sort(found, {}, [](Range range) { return std::pair(range.first, -range.last); });
  for (const Range range : found) {
    if (ranges_.empty() || range.last > ranges_.back().last) {
      ranges_.push_back(range);
    } else {
      fs::remove(path_of(range));
    }
  }
}

fs::path Segments::path_of(Range range) const {
  return folder_ / fmt::format("{}-{}.h5", range.first, range.last);
}

Hdf5File Segments::add(std::string_view image) {
  const std::int64_t next = ranges_.empty() ? 1 : ranges_.back().last + 1;
  write_file(draft_of(path_of({next, next})), image);
  publish(path_of({next, next}));
  ranges_.push_back({next, next});
  Hdf5File added = open_usage_file(path_of({next, next}));
  merge_tail();
  return added;
}

void Segments::merge_tail() {
  while (ranges_.size() >= merge_count) {
    const auto tail = std::span(ranges_).last(merge_count);
    if (tail.front().last - tail.front().first != tail.back().last - tail.back().first) return;
    const Range merged{tail.front().first, tail.back().last};
    Hdf5File file = Hdf5File::create(draft_of(path_of(merged)));
    stamp_format(file);
    const bool whole = copy(tail, file, spacing_in(merged.last - merged.first + 1)).empty();
    file.close();
    if (!whole) {  // a damaged segment stays, for its owner to look at
      fs::remove(draft_of(path_of(merged)));
      return;
    }
    publish(path_of(merged));
    for (const Range range : tail) fs::remove(path_of(range));
    ranges_.resize(ranges_.size() - merge_count);
    ranges_.push_back(merged);
  }
}

std::vector<std::string> Segments::copy_into(Hdf5File& file) const {
  return copy(ranges_, file, 0);
}

std::vector<std::string> Segments::copy(std::span<const Range> ranges, Hdf5File& file,
                                        double spacing) const {
  Thinner<SampleRow> samples(file, spacing);
  Thinner<ShareRow> shares(file, spacing);
  Thinner<IdleRow> idle(file, spacing);
  std::vector<std::string> damaged;
  std::int64_t next = ranges.data() == ranges_.data() || ranges.empty() ? 1 : ranges.front().first;
  for (const Range range : ranges) {
    if (range.first > next)
      damaged.push_back(fmt::format("{}: checkpoints {} to {} are missing", folder_.string(), next,
                                    range.first - 1));
    next = range.last + 1;
    try {
      const Hdf5File segment = open_usage_file(path_of(range));
      samples.copy(segment);
      shares.copy(segment);
      idle.copy(segment);
    } catch (const Failure& failure) {
      damaged.push_back(fmt::format("{}: {}", path_of(range).string(), failure.what()));
    }
  }
  samples.flush();
  shares.flush();
  idle.flush();
  return damaged;
}

}  // namespace braid
