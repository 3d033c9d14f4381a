#include "global/store/sqlite.hpp"

#include <sqlite3.h>

#include <thread>

namespace braid {
namespace {

/// Not a `Failure`: a store that breaks must end the root, and not become one client's refusal.
void check(sqlite3* connection, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(connection, "main");
  throw std::runtime_error(std::string(file != nullptr ? file : "state.db") + ": " +
                           sqlite3_errmsg(connection));
}

}  // namespace

void Query::Reset::operator()(sqlite3_stmt* statement) const {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

bool Query::next() {
  column_ = 0;
  const int status = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), status);
  return status == SQLITE_ROW;
}

void Query::bind_plain(std::int64_t value) {
  sqlite3_bind_int64(statement_.get(), ++bound_, value);
}
void Query::bind_plain(double value) { sqlite3_bind_double(statement_.get(), ++bound_, value); }

void Query::bind_plain(std::string_view value) {
  sqlite3_bind_text64(statement_.get(), ++bound_, value.empty() ? "" : value.data(), value.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
}

void Query::bind_plain(Blob value) {
  sqlite3_bind_blob64(statement_.get(), ++bound_, value.bytes.empty() ? "" : value.bytes.data(),
                      value.bytes.size(), SQLITE_TRANSIENT);
}

bool Query::skip_null() {
  const bool null = sqlite3_column_type(statement_.get(), column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

std::int64_t Query::read_integer() { return sqlite3_column_int64(statement_.get(), column_++); }
void Query::read_plain(double& value) {
  value = sqlite3_column_double(statement_.get(), column_++);
}

void Query::read_plain(std::string& value) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column_));
  value.assign(bytes, bytes + sqlite3_column_bytes(statement_.get(), column_++));
}

void Statements::Finalize::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

sqlite3_stmt* Statements::prepared(std::string_view sql) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(connection_, sqlite3_prepare_v3(connection_, sql.data(), static_cast<int>(sql.size()),
                                          SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    found = prepared_.emplace(sql, statement).first;
  }
  return found->second.get();
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Database::Database(const std::filesystem::path& file) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(file.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_FULLMUTEX, nullptr);
  connection_.reset(connection);
  check(connection, status);
}

void Database::run_script(const std::string& sql) {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::copy_to(const std::filesystem::path& file) const {
  const Database copy(file);
  sqlite3* const target = copy.connection_.get();
  sqlite3_backup* backup = sqlite3_backup_init(target, "main", connection_.get(), "main");
  if (backup == nullptr) check(target, SQLITE_ERROR);
  constexpr int pages_at_once = 256;
  for (int status = SQLITE_OK;
       status == SQLITE_OK || status == SQLITE_BUSY || status == SQLITE_LOCKED;) {
    status = sqlite3_backup_step(backup, pages_at_once);
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
  check(target, sqlite3_backup_finish(backup));
}

bool Database::empty_log() {
  return sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                   nullptr) == SQLITE_OK;
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }
std::int64_t Database::last_row() const { return sqlite3_last_insert_rowid(connection_.get()); }

}  // namespace braid
