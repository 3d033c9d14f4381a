// Rows, to and from the columns of an HDF5 table.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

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

/// Calls `visit` with each row, in bounded memory. With `only`, other columns are left unread.
template <class Row, class Visit>
void read_table(const Hdf5File& file, Visit visit, const std::vector<std::string_view>& only = {}) {
  const std::size_t length = file.length(Row::table, Row::columns().front().info.name);
  std::vector<Row> rows;
  for (std::size_t offset = 0; offset < length; offset += rows.size()) {
    rows.resize(std::min(Hdf5File::batch_rows, length - offset));
    for (const auto& column : Row::columns()) {
      if (!only.empty() && std::ranges::find(only, column.info.name) == only.end()) continue;
      std::visit(
          [&]<class Cell>(Cell Row::* member) {
            Cells cells = std::vector<Cell>(rows.size());
            file.read(Row::table, column.info.name, offset, cells);
            auto& values = std::get<std::vector<Cell>>(cells);
            for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*member = std::move(values[i]);
          },
          column.member);
    }
    for (const Row& row : rows) visit(row);
  }
}

}  // namespace braid
