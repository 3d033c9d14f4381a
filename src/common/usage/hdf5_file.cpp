#include "common/usage/hdf5_file.hpp"

#include <hdf5.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "common/base/failure.hpp"
#include "common/base/overloaded.hpp"
#include "common/base/units.hpp"

namespace braid {
namespace {

template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause = "unknown error";
  const H5E_walk2_t innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  fail("HDF5: {}", cause);
}

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

Handle file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // No file is ever shared with a writer, and locks fail on some network file systems.
  checked(H5Pset_file_locking(*access, false, true));
  return access;
}

Handle text_type(std::size_t width) {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(*type, width));
  checked(H5Tset_cset(*type, H5T_CSET_UTF8));
  if (width != H5T_VARIABLE) checked(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  return type;
}

void write_attribute(hid_t object, const char* name, const Attribute& value) {
  const auto write = [&](hid_t type, const void* data) {
    const Handle scalar(H5Screate(H5S_SCALAR));
    const Handle attribute(H5Acreate2(object, name, type, *scalar, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(*attribute, type, data));
  };
  std::visit(Overloaded{[&](std::int64_t number) { write(H5T_NATIVE_INT64, &number); },
                        [&](double number) { write(H5T_NATIVE_DOUBLE, &number); },
                        [&](const std::string& text) {
                          const char* characters = text.c_str();
                          write(*text_type(H5T_VARIABLE), static_cast<const void*>(&characters));
                        }},
             value);
}

hsize_t length_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_ndims(*space) != 1) fail("a column is not one-dimensional");
  return checked(H5Sget_simple_extent_npoints(*space));
}

std::size_t width_of(hid_t dataset) { return H5Tget_size(*Handle(H5Dget_type(dataset))); }

/// Calls H5Dread or H5Dwrite on `count` rows from `offset`.
template <class Transfer, class Data>
void transfer_rows(Transfer transfer, hid_t dataset, hid_t type, hsize_t offset, hsize_t count,
                   Data* data) {
  if (count == 0) return;
  const Handle in_file(H5Dget_space(dataset));
  checked(H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, &offset, nullptr, &count, nullptr));
  const Handle in_memory(H5Screate_simple(1, &count, nullptr));
  checked(transfer(dataset, type, *in_memory, *in_file, H5P_DEFAULT, data));
}

void append_rows(hid_t dataset, hid_t type, hsize_t count, const void* data) {
  const hsize_t offset = length_of(dataset);
  const hsize_t length = offset + count;
  checked(H5Dset_extent(dataset, &length));
  transfer_rows(H5Dwrite, dataset, type, offset, count, data);
}

Handle create_column(hid_t table, const ColumnInfo& column, hid_t type, std::size_t rows) {
  const hsize_t empty = 0;
  const hsize_t unlimited = H5S_UNLIMITED;
  const hsize_t chunk = std::clamp<hsize_t>(rows, 1, Hdf5File::batch_rows);
  const Handle space(H5Screate_simple(1, &empty, &unlimited));
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(*layout, 1, &chunk));
  if (H5Tget_class(type) == H5T_STRING) checked(H5Pset_deflate(*layout, 1));  // mostly padding
  Handle dataset(H5Dcreate2(table, column.name, type, *space, H5P_DEFAULT, *layout, H5P_DEFAULT));
  write_attribute(*dataset, "units", column.units);
  write_attribute(*dataset, "description", column.description);
  return dataset;
}

/// Opens a column, or makes it. Text has a fixed width, which reads many times faster than a
/// variable one, so a column that is too narrow is copied to a wider one.
Handle column_for(hid_t table, const ColumnInfo& column, hid_t type, std::size_t rows) {
  if (checked(H5Lexists(table, column.name, H5P_DEFAULT)) == 0) {
    return create_column(table, column, type, rows);
  }
  Handle old(H5Dopen2(table, column.name, H5P_DEFAULT));
  if (width_of(*old) >= H5Tget_size(type)) return old;
  checked(H5Ldelete(table, column.name, H5P_DEFAULT));
  const hsize_t length = length_of(*old);
  Handle wider = create_column(table, column, type, length + rows);
  std::string batch(Hdf5File::batch_rows * H5Tget_size(type), '\0');
  for (hsize_t offset = 0; offset < length; offset += Hdf5File::batch_rows) {
    const hsize_t count = std::min<hsize_t>(Hdf5File::batch_rows, length - offset);
    transfer_rows(H5Dread, *old, type, offset, count, batch.data());
    append_rows(*wider, type, count, batch.data());
  }
  return wider;
}

hid_t type_of(const std::vector<std::int64_t>& /*cells*/) { return H5T_NATIVE_INT64; }
hid_t type_of(const std::vector<double>& /*cells*/) { return H5T_NATIVE_DOUBLE; }

}  // namespace

Hdf5File Hdf5File::create(const std::filesystem::path& path) {
  return Hdf5File(checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *file_access())));
}

Hdf5File Hdf5File::create_in_memory() {
  const Handle access = file_access();
  checked(H5Pset_fapl_core(*access, std::size_t{1} << 16, false));
  return Hdf5File(checked(H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
}

Hdf5File Hdf5File::open(const std::filesystem::path& path) {
  return Hdf5File(checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *file_access())));
}

Hdf5File Hdf5File::open_image(std::string image) {
  const Handle access = file_access();
  checked(H5Pset_fapl_core(*access, std::size_t{1} << 16, false));
  checked(H5Pset_file_image(*access, image.data(), image.size()));
  return Hdf5File(checked(H5Fopen("/dev/null/in-memory", H5F_ACC_RDONLY, *access)));
}

Hdf5File::Hdf5File(Hdf5File&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}

Hdf5File::~Hdf5File() {
  if (id_ >= 0) H5Fclose(id_);
}

void Hdf5File::close() { checked(H5Fclose(std::exchange(id_, H5I_INVALID_HID))); }

std::string Hdf5File::image() const {
  checked(H5Fflush(id_, H5F_SCOPE_GLOBAL));
  std::string bytes(checked(H5Fget_file_image(id_, nullptr, 0)), '\0');
  checked(H5Fget_file_image(id_, bytes.data(), bytes.size()));
  return bytes;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void Hdf5File::set_attribute(const char* name, const Attribute& value) {
  write_attribute(id_, name, value);
}

double Hdf5File::number_attribute(const char* name) const {
  const Handle attribute(H5Aopen(id_, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) != 1) {
    fail("attribute {} is not one number", name);
  }
  double value = 0;
  checked(H5Aread(*attribute, H5T_NATIVE_DOUBLE, &value));
  return value;
}

std::string Hdf5File::text_attribute(const char* name) const {
  const Handle attribute(H5Aopen(id_, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) != 1)
    fail("attribute {} is not one text", name);
  char* characters = nullptr;
  checked(H5Aread(*attribute, *text_type(H5T_VARIABLE), static_cast<void*>(&characters)));
  std::string text = characters == nullptr ? "" : characters;
  H5free_memory(characters);
  return text;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void Hdf5File::append(const char* table, const ColumnInfo& column, const Cells& cells) {
  const Handle group(has_table(table)
                         ? H5Gopen2(id_, table, H5P_DEFAULT)
                         : H5Gcreate2(id_, table, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const auto write = [&](hid_t type, std::size_t rows, const void* data) {
    const Handle dataset = column_for(*group, column, type, rows);
    append_rows(*dataset, type, rows, data);
    checked(H5Dflush(*dataset));  // closing would swallow the error of a full disk
  };
  std::visit(Overloaded{[&](const std::vector<std::string>& texts) {
                          std::size_t width = 8;
                          for (const auto& text : texts) width = std::max(width, text.size());
                          width = std::bit_ceil(width);
                          std::string padded(width * texts.size(), '\0');
                          for (std::size_t i = 0; i < texts.size(); ++i) {
                            texts[i].copy(&padded[i * width], width);
                          }
                          write(*text_type(width), texts.size(), padded.data());
                        },
                        [&](const auto& numbers) {
                          write(type_of(numbers), numbers.size(), numbers.data());
                        }},
             cells);
}

bool Hdf5File::has_table(const char* table) const {
  return checked(H5Lexists(id_, table, H5P_DEFAULT)) > 0;
}

ColumnReader Hdf5File::column(const char* table, const char* name, const Cells& like) const {
  constexpr std::size_t widest = 16 * mebibyte;
  // With no cache, a whole chunk of numbers goes from the file straight to the reader's memory.
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  if (!std::holds_alternative<std::vector<std::string>>(like))
    checked(H5Pset_chunk_cache(*access, 0, 0, 1));
  Handle dataset(H5Dopen2(id_, fmt::format("{}/{}", table, name).c_str(), *access));
  if (width_of(*dataset) > widest) fail("a column's cells are over {}", format_size(widest));
  Handle type = std::visit(
      Overloaded{[&](const std::vector<std::string>&) { return text_type(width_of(*dataset)); },
                 [](const auto& numbers) { return Handle(H5Tcopy(type_of(numbers))); }},
      like);
  return {dataset.release(), type.release()};
}

ColumnReader::ColumnReader(std::int64_t dataset, std::int64_t type)
    : dataset_(dataset), type_(type), width_(H5Tget_size(type)) {}

ColumnReader::ColumnReader(ColumnReader&& other) noexcept
    : dataset_(std::exchange(other.dataset_, H5I_INVALID_HID)),
      type_(other.type_),
      width_(other.width_) {}

ColumnReader::~ColumnReader() {
  if (dataset_ < 0) return;
  H5Tclose(type_);
  H5Dclose(dataset_);
}

std::size_t ColumnReader::length() const { return length_of(dataset_); }

const char* ColumnReader::read(std::size_t offset, std::size_t count) {
  cells_.resize(count * width_);
  transfer_rows(H5Dread, dataset_, type_, offset, count, cells_.data());
  return cells_.data();
}

}  // namespace braid
