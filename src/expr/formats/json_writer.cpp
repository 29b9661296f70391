#include "expr/formats/json_writer.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "expr/functions/value_text.h"
#include "kernels/digest.h"
#include "kernels/utf8.h"

namespace broadhead {

void append_json_number(std::string& out, const Type& type, const Value& value) {
  const size_t start = out.size();
  append_value(out, type, value, TextStyle::Cast, TimeZone::utc());
  if (!is_ascii_digit(out.back())) out.insert(start, 1, '"').push_back('"');
}

void append_json_string(std::string& out, Text text) {
  constexpr Text kMeanings = "\"\\\b\f\n\r\t", kLetters = "\"\\bfnrt";
  out += '"';
  for (const char* at = text.begin();; ++at) {
    const char* special = std::find_if(
        at, text.end(), [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; });
    out.append(at, special);
    if ((at = special) == text.end()) break;
    char escape[8];
    if (const size_t known = kMeanings.find(*at); known != Text::npos) {
      std::snprintf(escape, sizeof escape, "\\%c", kLetters[known]);
    } else {
      std::snprintf(escape, sizeof escape, "\\u%04X", static_cast<unsigned char>(*at));
    }
    out += escape;
  }
  out += '"';
}

void append_json_node(std::string& out, const JsonNode& node) {
  using enum JsonNode::Kind;
  if (node.kind == String) return append_json_string(out, node.text);
  if (node.kind == Fraction) {
    const double number = json_floating<double>(node.text).value();
    return append_json_number(out, *type_of(TypeId::Double), Value::of(number));
  }
  if (node.kind != Array && node.kind != Object) return void(out += node.text);
  out += node.text.front();
  for (const JsonNode& child : node) {
    if (&child != &node + 1) out += ',';
    if (node.kind == Object) append_json_string(out, child.name), out += ':';
    append_json_node(out, child);
  }
  out += node.text.back();
}

Text json_node_text(Arena& arena, const JsonNode& node) {
  if (node.kind == JsonNode::Kind::String) return copy_text(arena, node.text);
  std::string text;
  append_json_node(text, node);
  return copy_text(arena, text);
}

JsonWriter::JsonWriter(const FileOptions& options, const Settings& settings)
    : scalars_(options, DatetimePattern::Use::Format, settings),
      omits_nulls_(flag_option(options, "ignoreNullFields", true)),
      is_pretty_(flag_option(options, "pretty")) {
  require_option(options, "writeNonAsciiCharacterAsCodePoint", "false");
  require_option(options, "sortKeys", "false");
}

void JsonWriter::append(std::string& out, Arena& scratch, const Type& type, const Value& value,
                        int depth) const {
  using enum TypeId;
  if (value.is_null()) return void(out += "null");
  if (is_variant(type)) return void(out += scalars_.format(scratch, type, value));
  switch (type.id) {
    case Boolean: return void(out += value.as<bool>() ? "true" : "false");
    case TypeId::Decimal: return void(out += scalars_.format(scratch, type, value));
    case String: return append_json_string(out, value.as<Text>());
    case Binary: return append_json_string(out, to_base64(scratch, value.as<Text>()));
    case Array: return append_array(out, scratch, type, value.as<Segment>(), depth);
    case Map:
    case Struct: return append_object(out, scratch, type, value.as<Segment>(), depth);
    default:
      if (type.is_numeric()) return append_json_number(out, type, value);
      return append_json_string(out, scalars_.format(scratch, type, value));
  }
}

void JsonWriter::append_array(std::string& out, Arena& scratch, const Type& type, Segment elements,
                              int depth) const {
  out += '[';
  for (int32_t i = 0; i < elements.size; ++i) {
    out.append(i > 0, ',').append(is_pretty_, ' ');
    append(out, scratch, *type.element(), element_of(elements, i), depth);
  }
  out.append(is_pretty_, ' ') += ']';
}

void JsonWriter::append_object(std::string& out, Arena& scratch, const Type& type, Segment members,
                               int depth) const {
  const bool is_map = type.id == TypeId::Map;
  const auto new_line = [&](int level) { out.append("\n").append(2 * level, ' '); };
  out += '{';
  bool is_first = true;
  for (int32_t i = 0; i < (is_map ? members.size : std::ssize(type.fields)); ++i) {
    const Value value = is_map ? element_of(members, i, 1) : field_of(members, i);
    if (!is_map && omits_nulls_ && value.is_null()) continue;
    if (!std::exchange(is_first, false)) out += ',';
    if (is_pretty_) new_line(depth + 1);
    append_json_string(out, is_map
                                ? scalars_.format(scratch, *type.element(), element_of(members, i))
                                : type.fields[i].name);
    out += is_pretty_ ? " : " : ":";
    append(out, scratch, *type.fields[is_map ? 1 : i].type, value, depth + 1);
  }
  if (is_pretty_ && !is_first) new_line(depth);
  out.append(is_pretty_ && is_first, ' ') += '}';
}

}  // namespace broadhead
