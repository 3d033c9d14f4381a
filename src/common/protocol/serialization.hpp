// Carries every plain struct of Braid's through a Boost.Serialization archive, field by field.
//
// A keeper outlives an upgrade, so two versions must understand each other. Each struct goes with
// its length: a reader leaves the fields that are missing at their defaults, and skips those that
// it does not know. So add fields to a struct, and cases to a variant, only at the end.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <boost/serialization/array_wrapper.hpp>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <streambuf>
#include <variant>
#include <vector>

#include "common/base/failure.hpp"
#include "common/base/units.hpp"
#include "common/protocol/codec.hpp"

namespace braid {

template <class Type, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

inline constexpr unsigned archive_flags = boost::archive::no_header | boost::archive::no_codecvt;

/// Unlike a std::stringbuf, these two copy the bytes only once.
struct Appender : std::streambuf {
  std::string bytes;

 protected:
  std::streamsize xsputn(const char* more, std::streamsize size) override {
    bytes.append(more, size);
    return size;
  }
};

struct Viewer : std::streambuf {
  explicit Viewer(std::string_view bytes) {
    char* first = const_cast<char*>(bytes.data());
    setg(first, first, first + bytes.size());
  }
  [[nodiscard]] std::ptrdiff_t left() const { return egptr() - gptr(); }
  void skip(std::ptrdiff_t count) { setg(eback(), gptr() + count, egptr()); }
};

struct Saving {
  static constexpr bool is_loading = false;
  void pass(const auto& value) { archive & value; }

  Appender buffer;
  boost::archive::binary_oarchive archive{buffer, archive_flags};
};

struct Loading {
  static constexpr bool is_loading = true;
  void pass(auto& value) { archive & value; }

  Viewer buffer;
  boost::archive::binary_iarchive archive{buffer, archive_flags};
};

template <class Archive, class Value>
void transfer(Archive& archive, Value& value);

template <class Struct>
void transfer_struct(Saving& archive, Struct& value) {
  std::string& bytes = archive.buffer.bytes;
  std::uint32_t size = 0;
  archive.pass(size);
  const std::size_t start = bytes.size();
  boost::pfr::for_each_field(value, [&](auto& field) { transfer(archive, field); });
  size = static_cast<std::uint32_t>(bytes.size() - start);
  std::memcpy(&bytes[start - sizeof size], &size, sizeof size);
}

template <class Struct>
void transfer_struct(Loading& archive, Struct& value) {
  std::uint32_t size = 0;
  archive.pass(size);
  const std::ptrdiff_t after = archive.buffer.left() - size;
  if (after < 0) fail("a message is cut short");
  boost::pfr::for_each_field(value, [&](auto& field) {
    if (archive.buffer.left() > after) transfer(archive, field);
  });
  if (archive.buffer.left() < after) fail("a field is longer than its message");
  archive.buffer.skip(archive.buffer.left() - after);
}

/// A sequence grows as its elements arrive, so that a false length cannot claim memory.
template <class Archive, class Sequence>
void transfer_sequence(Archive& archive, Sequence& sequence) {
  constexpr std::size_t step = mebibyte / sizeof(typename Sequence::value_type);
  auto size = static_cast<std::uint32_t>(sequence.size());
  archive.pass(size);
  for (std::size_t done = 0; done < size; done += step) {
    const std::size_t count = std::min(step, size - done);
    if constexpr (Archive::is_loading) sequence.resize(done + count);
    if constexpr (std::is_same_v<Sequence, std::string>) {
      auto piece = boost::serialization::make_array(&sequence[done], count);
      archive.pass(piece);
    } else {
      for (std::size_t i = done; i < done + count; ++i) transfer(archive, sequence[i]);
    }
  }
}

template <class Archive, class... Cases>
void transfer_variant(Archive& archive, std::variant<Cases...>& variant) {
  auto index = static_cast<std::uint8_t>(variant.index());
  archive.pass(index);
  if (index >= sizeof...(Cases)) fail("a message is of an unknown kind");
  boost::mp11::mp_with_index<sizeof...(Cases)>(index, [&](auto chosen) {
    if constexpr (Archive::is_loading) variant.template emplace<chosen>();
    transfer(archive, std::get<chosen>(variant));
  });
}

/// Saves or loads `value` by way of a plain number.
template <class Archive, class Value, class Number>
void transfer_as(Archive& archive, Value& value, Number number) {
  archive.pass(number);
  if constexpr (Archive::is_loading) value = static_cast<Value>(number);
}

template <class Archive, class Value>
void transfer(Archive& archive, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    transfer_as(archive, value, static_cast<std::uint8_t>(value));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    archive.pass(value);
  } else if constexpr (std::is_enum_v<Value>) {
    transfer_as(archive, value, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (std::is_same_v<Value, Duration>) {
    transfer_as(archive, value, value.count());
  } else if constexpr (std::is_same_v<Value, Time>) {
    Duration since_epoch = value.time_since_epoch();
    transfer(archive, since_epoch);
    if constexpr (Archive::is_loading) value = Time(since_epoch);
  } else if constexpr (is_instance<Value, std::optional>) {
    bool present = value.has_value();
    transfer(archive, present);
    if (present) transfer(archive, value ? *value : value.emplace());
  } else if constexpr (is_instance<Value, std::variant>) {
    transfer_variant(archive, value);
  } else if constexpr (is_instance<Value, std::pair>) {
    transfer(archive, value.first);
    transfer(archive, value.second);
  } else if constexpr (is_instance<Value, std::map>) {
    std::vector<std::pair<typename Value::key_type, typename Value::mapped_type>> entries(
        value.begin(), value.end());
    transfer(archive, entries);
    if constexpr (Archive::is_loading) value = {entries.begin(), entries.end()};
  } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    std::string text = value;
    transfer(archive, text);
    if constexpr (Archive::is_loading) value = text;
  } else if constexpr (std::is_aggregate_v<Value>) {
    transfer_struct(archive, value);
  } else {
    transfer_sequence(archive, value);
  }
}

/// Spells out how a type is laid out as bytes, so that two builds can tell whether they agree.
template <class Value>
std::string layout_of() {
  namespace mp = boost::mp11;
  std::string text;
  const auto add = [&]<class Part>(mp::mp_identity<Part>) { text += layout_of<Part>(); };
  if constexpr (std::is_scalar_v<Value>) {
    return std::to_string(sizeof(Value));
  } else if constexpr (is_instance<Value, std::variant> || is_instance<Value, std::pair>) {
    mp::mp_for_each<mp::mp_transform<mp::mp_identity, mp::mp_rename<Value, mp::mp_list>>>(add);
  } else if constexpr (std::is_aggregate_v<Value>) {
    [&]<std::size_t... field>(std::index_sequence<field...>) {
      (add(mp::mp_identity<boost::pfr::tuple_element_t<field, Value>>{}), ...);
    }(std::make_index_sequence<boost::pfr::tuple_size_v<Value>>{});
  } else if constexpr (requires { typename Value::value_type; }) {
    text = "*" + layout_of<typename Value::value_type>();
  }
  return "(" + text + ")";
}

template <class Message>
std::string encode(const Message& message) {
  Saving archive;
  transfer(archive, const_cast<Message&>(message));
  return std::move(archive.buffer.bytes);
}

template <class Message>
Message decode(std::string_view bytes) {
  Loading archive{Viewer(bytes)};
  Message message{};
  transfer(archive, message);
  if (archive.buffer.left() > 0) fail("a message is longer than its kind");
  return message;
}

}  // namespace braid
