// An HDF5 file of tables. A table is a group of equally long one-dimensional datasets.
//
// HDF5 is not crash-safe in place, so a file is written once, from start to end. The library is
// not thread-safe: in each process, one thread uses it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace braid {

using Cells =
    std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>;
using Attribute = std::variant<std::int64_t, double, std::string>;

struct ColumnInfo {
  const char* name;
  const char* units;
  const char* description;
};

/// One column, open for reading.
class ColumnReader {
 public:
  ColumnReader(ColumnReader&& other) noexcept;
  ColumnReader(const ColumnReader&) = delete;
  ColumnReader& operator=(const ColumnReader&) = delete;
  ColumnReader& operator=(ColumnReader&&) = delete;
  ~ColumnReader();

  [[nodiscard]] std::size_t length() const;

  /// The bytes that a cell takes in memory. Text is padded with NULs.
  [[nodiscard]] std::size_t width() const { return width_; }

  /// So many cells end to end, which last until the next call.
  const char* read(std::size_t offset, std::size_t count);

 private:
  friend class Hdf5File;
  ColumnReader(std::int64_t dataset, std::int64_t type);

  std::int64_t dataset_;
  std::int64_t type_;
  std::size_t width_;
  std::vector<char> cells_;
};

class Hdf5File {
 public:
  /// Rows are stored, read and written in batches of at most this many.
  static constexpr std::size_t batch_rows = 16384;

  static Hdf5File create(const std::filesystem::path& path);
  static Hdf5File create_in_memory();
  static Hdf5File open(const std::filesystem::path& path);
  static Hdf5File open_image(std::string image);

  Hdf5File(Hdf5File&& other) noexcept;
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  Hdf5File& operator=(Hdf5File&&) = delete;
  ~Hdf5File();

  /// Fails if anything that was written could not be stored.
  void close();

  /// The bytes of a file that was created in memory.
  [[nodiscard]] std::string image() const;

  void set_attribute(const char* name, const Attribute& value);
  [[nodiscard]] double number_attribute(const char* name) const;
  [[nodiscard]] std::string text_attribute(const char* name) const;

  /// Makes the table and the column if they are new.
  void append(const char* table, const ColumnInfo& column, const Cells& cells);

  [[nodiscard]] bool has_table(const char* table) const;

  /// Its cells are converted to the type of those of `like`.
  [[nodiscard]] ColumnReader column(const char* table, const char* name, const Cells& like) const;

 private:
  explicit Hdf5File(std::int64_t id) : id_(id) {}

  std::int64_t id_;
};

}  // namespace braid
