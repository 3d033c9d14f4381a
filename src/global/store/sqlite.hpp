// SQLite, with values bound and read by their C++ types.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "common/job/job.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace braid {

/// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

/// One run of a statement. Times and durations are microseconds, and states are their names.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}

  /// Moves to the next row. False after the last.
  bool next();

  /// Reads the row's next columns.
  template <class... Values>
  void read(Values&... values) {
    (read_one(values), ...);
  }

  template <class Value>
  Value get() {
    Value value{};
    read_one(value);
    return value;
  }

  /// Binds the statement's next parameters.
  template <class... Values>
  void bind_all(const Values&... values) {
    (bind(values), ...);
  }

 private:
  template <class Value>
  void bind(const Value& value) {
    if constexpr (requires { value.has_value(); }) {
      value ? bind(*value) : void(++bound_);
    } else if constexpr (std::is_same_v<Value, State>) {
      bind_plain(name_of(value));
    } else if constexpr (std::is_same_v<Value, Time>) {
      bind(value.time_since_epoch());
    } else if constexpr (std::is_same_v<Value, Duration>) {
      bind(value.count());
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      bind_plain(static_cast<std::int64_t>(value));
    } else {
      bind_plain(value);
    }
  }

  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };

  template <class Value>
  void read_one(Value& value) {
    if constexpr (requires { value.has_value(); }) {
      value = skip_null() ? Value{} : get<typename Value::value_type>();
    } else if constexpr (std::is_same_v<Value, State>) {
      value = state_named(get<std::string>());
    } else if constexpr (std::is_same_v<Value, Time>) {
      value = Time(get<Duration>());
    } else if constexpr (std::is_same_v<Value, double> || std::is_same_v<Value, std::string>) {
      read_plain(value);
    } else {
      value = static_cast<Value>(read_integer());
    }
  }

  void bind_plain(std::int64_t value);
  void bind_plain(double value);
  void bind_plain(std::string_view value);
  void bind_plain(Blob value);
  bool skip_null();
  std::int64_t read_integer();
  void read_plain(double& value);
  void read_plain(std::string& value);

  std::unique_ptr<sqlite3_stmt, Reset> statement_;
  int bound_ = 0;
  int column_ = 0;
};

/// The statements that one thread runs on a database, each prepared once.
class Statements {
 public:
  explicit Statements(sqlite3* connection) : connection_(connection) {}

  template <class... Values>
  Query query(std::string_view sql, const Values&... values) {
    Query query(prepared(sql));
    query.bind_all(values...);
    return query;
  }

  template <class... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }

  /// The first column of the first row, if there is a row.
  template <class Value, class... Values>
  std::optional<Value> one(std::string_view sql, const Values&... values) {
    Query rows = query(sql, values...);
    return rows.next() ? rows.get<std::optional<Value>>() : std::nullopt;
  }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(std::string_view sql);

  sqlite3* connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Finalize>, std::less<>> prepared_;
};

/// One connection, which threads may share, each with `Statements` of its own.
class Database {
 public:
  explicit Database(const std::filesystem::path& file);

  [[nodiscard]] Statements statements() const { return Statements(connection_.get()); }
  void run_script(const std::string& sql);

  /// Copies it in short steps, with whatever is committed meanwhile.
  void copy_to(const std::filesystem::path& file) const;

  /// Moves the write-ahead log into the file. False if a read is in the way.
  bool empty_log();

  [[nodiscard]] bool in_transaction() const;
  [[nodiscard]] std::int64_t last_row() const;

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace braid
