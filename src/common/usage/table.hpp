// Rows, to and from the columns of an HDF5 table.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <tuple>

#include "common/usage/hdf5_file.hpp"

namespace braid {

template <class Row>
struct Column {
  std::variant<std::int64_t Row::*, double Row::*, std::string Row::*> member;
  ColumnInfo info;
};

/// A row type has a `table` name and a static `columns()`.
template <class Row>
class TableWriter {
 public:
  explicit TableWriter(Hdf5File& file) : file_(file) {}

  void add(Row row) {
    rows_.push_back(std::move(row));
    if (rows_.size() == Hdf5File::batch_rows) flush();
  }

  /// Writes what has been added. Even with no rows, the table then has all its columns.
  void flush() {
    for (const auto& column : Row::columns()) {
      std::visit([&](auto member) { file_.append(Row::table, column.info, cells_of(member)); },
                 column.member);
    }
    rows_.clear();
  }

 private:
  template <class Cell>
  std::vector<Cell> cells_of(Cell Row::* member) {
    std::vector<Cell> cells;
    cells.reserve(rows_.size());
    for (Row& row : rows_) cells.push_back(std::move(row.*member));
    return cells;
  }

  Hdf5File& file_;
  std::vector<Row> rows_;
};

template <class Row>
void write_table(Hdf5File& file, const std::vector<Row>& rows) {
  TableWriter<Row> writer(file);
  for (const Row& row : rows) writer.add(row);
  writer.flush();
}

/// The columns of one type that are being read into a row.
template <class Row, class Cell>
class Feeds {
 public:
  void add(const Hdf5File& file, const char* name, Cell Row::* member) {
    feeds_.push_back({member, file.column(Row::table, name, std::vector<Cell>{})});
  }

  [[nodiscard]] std::size_t width() const {
    std::size_t all = 0;
    for (const Feed& feed : feeds_) all += feed.column.width();
    return all;
  }

  void read(std::size_t offset, std::size_t count) {
    for (Feed& feed : feeds_) feed.cells = feed.column.read(offset, count);
  }

  void fill(Row& row, std::size_t position) const {
    for (const Feed& feed : feeds_) {
      if constexpr (std::is_same_v<Cell, std::string>) {
        const char* text = feed.cells + (position * feed.column.width());
        (row.*feed.member).assign(text, ::strnlen(text, feed.column.width()));
      } else {
        std::memcpy(&(row.*feed.member), feed.cells + (position * sizeof(Cell)), sizeof(Cell));
      }
    }
  }

 private:
  struct Feed {
    Cell Row::* member;
    ColumnReader column;
    const char* cells = nullptr;
  };

  std::vector<Feed> feeds_;
};

/// Calls `visit` with each row, in bounded memory. With `only`, other columns are left unread.
template <class Row, class Visit>
void read_table(const Hdf5File& file, Visit visit, const std::vector<std::string_view>& only = {}) {
  std::tuple<Feeds<Row, std::int64_t>, Feeds<Row, double>, Feeds<Row, std::string>> feeds;
  for (const auto& column : Row::columns()) {
    if (!only.empty() && std::ranges::find(only, column.info.name) == only.end()) continue;
    std::visit(
        [&]<class Cell>(Cell Row::* member) {
          std::get<Feeds<Row, Cell>>(feeds).add(file, column.info.name, member);
        },
        column.member);
  }
  auto& [counts, numbers, texts] = feeds;
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  const std::size_t batch = std::clamp<std::size_t>(
      std::bit_floor(most_bytes / (1 + texts.width())), 1, Hdf5File::batch_rows);
  const std::size_t length =
      file.column(Row::table, Row::columns().front().info.name, std::vector<double>{}).length();
  Row row;
  for (std::size_t offset = 0; offset < length; offset += batch) {
    const std::size_t count = std::min(batch, length - offset);
    counts.read(offset, count);
    numbers.read(offset, count);
    texts.read(offset, count);
    for (std::size_t position = 0; position < count; ++position) {
      counts.fill(row, position);
      numbers.fill(row, position);
      texts.fill(row, position);
      visit(row);
    }
  }
}

}  // namespace braid
