#include "expr/formats/json_reader.h"

#include "expr/formats/json_writer.h"
#include "expr/formats/variant_builder.h"
#include "kernels/calendar.h"
#include "kernels/digest.h"
#include "kernels/number_text.h"

namespace broadhead {
namespace {

using Kind = JsonNode::Kind;

template <class T>
Value integer(const JsonNode& node, int64_t factor = 1) {
  const auto number = node.kind == Kind::Integer ? parse_integer(node.text) : std::nullopt;
  if (!number) return {};
  const Checked<T> narrow = checked_narrow<T>(Int128{*number} * factor);
  return narrow.ok() ? Value::of(narrow.value) : Value();
}

// Of strings, only the words for NaN and the infinities count.
template <class T>
Value floating(const JsonNode& node) {
  if (node.kind == Kind::String && parse_floating<T>(node.text)) return {};
  const auto number = json_floating<T>(node.text);
  return number ? Value::of(*number) : Value();
}

}  // namespace

JsonReader::JsonReader(const FileOptions& options, const Settings& settings, bool keeps_text)
    : scalars_(options, DatetimePattern::Use::Parse, settings), keeps_text_(keeps_text) {}

bool JsonReader::read(const JsonNode& node, const Type& type, Arena& arena, Value& out) const {
  out = {};
  if (is_variant(type)) return !(out = variant_from_json(arena, node)).is_null();
  if (node.kind == Kind::Null) return true;
  if (!type.is_nested()) return !(out = read_flat(node, type, arena)).is_null();
  if (node.kind != (type.id == TypeId::Array ? Kind::Array : Kind::Object)) return false;
  if (type.id != TypeId::Struct) return read_entries(node, type, arena, out);
  const Segment row = new_segment(arena, type, 1);
  out = Value::of(row);
  return read_fields(node, type.fields, arena, row.columns, 0);
}

bool JsonReader::read_fields(const JsonNode& object, const std::vector<Field>& fields, Arena& arena,
                             const Vector* columns, int64_t row) const {
  const size_t count = fields.size();
  for (size_t k = 0; k < count; ++k) columns[k].set_valid(row, false);
  bool fits = true;
  // Members mostly come in the order of the fields, so each search starts after the last find.
  size_t k = 0;
  for (const JsonNode& member : object) {
    for (size_t tried = 0; tried < count; ++tried) {
      const size_t field = k;
      if (++k == count) k = 0;
      if (fields[field].name != member.name) continue;
      Value value;
      fits &= read(member, *fields[field].type, arena, value);
      columns[field].set(row, value);
      break;
    }
  }
  return fits;
}

bool JsonReader::read_entries(const JsonNode& node, const Type& type, Arena& arena,
                              Value& out) const {
  const Segment entries = new_segment(arena, type, node.size);
  const bool is_map = type.id == TypeId::Map;
  bool fits = true;
  for (int32_t i = 0; const JsonNode& child : node) {
    Value value;
    if (!read(child, *type.fields[is_map].type, arena, value)) {
      if (value.is_null()) return false;
      fits = false;
    }
    if (is_map) entries.columns[0].set(i, Value::of(copy_text(arena, child.name)));
    entries.columns[is_map].set(i++, value);
  }
  out = Value::of(entries);
  return fits;
}

Value JsonReader::read_flat(const JsonNode& node, const Type& type, Arena& arena) const {
  using enum TypeId;
  const bool is_string = node.kind == Kind::String;
  switch (type.id) {
    case Boolean: return node.kind == Kind::Boolean ? Value::of(node.text[0] == 't') : Value();
    case Byte: return integer<int8_t>(node);
    case Short: return integer<int16_t>(node);
    case Int: return integer<int32_t>(node);
    case Long: return integer<int64_t>(node);
    case Float: return floating<float>(node);
    case Double: return floating<double>(node);
    case TypeId::Decimal: return scalars_.parse(type, node.text);
    case String:
      return Value::of(keeps_text_ ? copy_text(arena, node.text) : json_node_text(arena, node));
    case Binary: {
      const auto bytes = is_string ? from_base64(arena, node.text) : std::nullopt;
      return bytes ? Value::of(*bytes) : Value();
    }
    default:
      if (is_string) return scalars_.parse(type, node.text);
      return type.id == Timestamp ? integer<int64_t>(node, kMicrosPerSecond) : Value();
  }
}

void check_json_schema(const Type& type) {
  if (type.id == TypeId::Map && type.element()->id != TypeId::String) {
    throw analysis_error("INVALID_JSON_SCHEMA_MAP_TYPE",
                         "JSON cannot be read as " + sql_name(type) + ": its keys are strings.");
  }
  if (type.id == TypeId::CalendarInterval) throw unsupported("calendar intervals in JSON");
  for (const Field& field : type.fields) check_json_schema(*field.type);
}

}  // namespace broadhead
