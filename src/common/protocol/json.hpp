// Described structs as JSON objects. Times and durations are seconds, and what is unknown is null.
#pragma once

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include "common/job/job.hpp"

namespace braid {

using Json = nlohmann::ordered_json;

template <class Struct, class Visit>
void for_each_member(Visit visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<Struct, boost::describe::mod_public>>(
      visit);
}

template <class Value>
Json json_of(const Value& value) {
  if constexpr (boost::describe::has_describe_members<Value>::value) {
    Json object = Json::object();
    for_each_member<Value>(
        [&](auto member) { object[member.name] = json_of(value.*member.pointer); });
    return object;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json_of(*value) : Json();
  } else if constexpr (requires { to_seconds(value); }) {
    return to_seconds(value);
  } else if constexpr (std::is_same_v<Value, State>) {
    return name_of(value);
  } else if constexpr (requires(Value list) { list.emplace_back(); }) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(json_of(element));
    return array;
  } else {
    return value;
  }
}

/// Bytes that are not UTF-8, as a file name may hold, become U+FFFD. All that is not ASCII is
/// escaped, since some of it controls a terminal.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

/// An array with one element on each line, which `write` appends.
template <class Row, class Write>
std::string json_lines(const std::vector<Row>& rows, Write write) {
  std::string text = "[";
  for (const Row& row : rows) write(text.append(text.size() == 1 ? "\n" : ",\n"), row);
  return text + (rows.empty() ? "]\n" : "\n]\n");
}

template <class Row>
std::string json_rows(const std::vector<Row>& rows) {
  return json_lines(rows,
                    [](std::string& text, const Row& row) { text += json_text(json_of(row)); });
}

/// The reverse of `json_of`. A member that the object lacks keeps its value.
template <class Value>
void read_json(const Json& json, Value& value) {
  if constexpr (boost::describe::has_describe_members<Value>::value) {
    for_each_member<Value>([&](auto member) {
      if (json.contains(member.name)) read_json(json[member.name], value.*member.pointer);
    });
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) read_json(json, value.emplace());
  } else if constexpr (std::is_same_v<Value, Duration>) {
    value = from_seconds(json.get<double>());
  } else if constexpr (std::is_same_v<Value, Time>) {
    value = Time(from_seconds(json.get<double>()));
  } else {
    json.get_to(value);
  }
}

}  // namespace braid
