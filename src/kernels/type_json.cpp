#include "kernels/type_json.h"

#include <simdjson.h>

#include <cstdio>

#include "kernels/error.h"

namespace broadhead {
namespace {

using Json = simdjson::dom::element;

constexpr std::pair<std::string_view, TypeId> kPlainTypes[] = {
    {"void", TypeId::Null},
    {"boolean", TypeId::Boolean},
    {"byte", TypeId::Byte},
    {"short", TypeId::Short},
    {"integer", TypeId::Int},
    {"long", TypeId::Long},
    {"float", TypeId::Float},
    {"double", TypeId::Double},
    {"string", TypeId::String},
    {"binary", TypeId::Binary},
    {"date", TypeId::Date},
    {"timestamp", TypeId::Timestamp},
    {"timestamp_ntz", TypeId::TimestampNtz},
    {"interval", TypeId::CalendarInterval},
};

TypePtr interval_named(std::string_view name) {
  for (const TypeId id : {TypeId::DayTimeInterval, TypeId::YearMonthInterval}) {
    Type type = *type_of(id);
    const int last_unit = type.end_unit;
    for (type.start_unit = 0; type.start_unit <= last_unit; ++type.start_unit) {
      for (type.end_unit = type.start_unit; type.end_unit <= last_unit; ++type.end_unit) {
        if (simple_name(type) == name) return std::make_shared<Type>(type);
      }
    }
  }
  return nullptr;
}

TypePtr type_named(const std::string& name) {
  for (const auto& [plain, id] : kPlainTypes) {
    if (plain == name) return type_of(id);
  }
  if (name == "variant") return variant_type();
  if (name == "null") return type_of(TypeId::Null);
  if (name.starts_with("char(") || name.starts_with("varchar(")) return type_of(TypeId::String);
  int precision = 10, scale = 0;
  if (name == "decimal" ||
      std::sscanf(name.c_str(), "decimal(%3d ,%3d)", &precision, &scale) == 2) {
    if (precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision) {
      return decimal_type(precision, scale);
    }
  }
  if (TypePtr interval = interval_named(name)) return interval;
  throw unsupported("the type `" + name + "`");
}

TypePtr parse_type(Json json) {
  if (json.is_string()) return type_named(std::string(json.get_string().value()));
  const std::string_view kind = json["type"];
  if (kind == "array") return array_type(parse_type(json["elementType"]), json["containsNull"]);
  if (kind == "map") {
    return map_type(parse_type(json["keyType"]), parse_type(json["valueType"]),
                    json["valueContainsNull"]);
  }
  if (kind == "udt") {
    auto type = std::make_shared<Type>(*parse_type(json["sqlType"]));
    type->user_defined = simdjson::minify(json);
    return type;
  }
  if (kind != "struct") throw unsupported("the type `" + std::string(kind) + "`");
  std::vector<Field> fields;
  for (const Json item : simdjson::dom::array(json["fields"])) {
    Field field{std::string(item["name"].get_string().value()), parse_type(item["type"])};
    if (item["nullable"].is_bool()) field.nullable = item["nullable"];
    simdjson::dom::object metadata;
    if (!item["metadata"].get(metadata) && metadata.size() != 0) {
      field.metadata = simdjson::minify(metadata);
    }
    fields.push_back(std::move(field));
  }
  return struct_type(std::move(fields));
}

std::string json_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    char escape[8] = {c};
    if (c == '"' || c == '\\') {
      std::snprintf(escape, sizeof escape, "\\%c", c);
    } else if (static_cast<unsigned char>(c) < 0x20) {
      std::snprintf(escape, sizeof escape, "\\u%04x", c);
    }
    out += escape;
  }
  return out + '"';
}

const char* boolean(bool value) { return value ? "true" : "false"; }

std::string struct_to_json(const Type& type) {
  std::string out;
  for (const Field& field : type.fields) {
    if (!out.empty()) out += ',';
    out += R"({"name":)" + json_string(field.name) + R"(,"type":)" + type_to_json(*field.type) +
           R"(,"nullable":)" + boolean(field.nullable) + R"(,"metadata":)" +
           (field.metadata.empty() ? "{}" : field.metadata) + "}";
  }
  return R"({"type":"struct","fields":[)" + out + "]}";
}

}  // namespace

TypePtr type_from_json(std::string_view json) {
  try {
    simdjson::dom::parser parser;
    return parse_type(parser.parse(json.data(), json.size()));
  } catch (const simdjson::simdjson_error& error) {
    throw analysis_error(
        "INVALID_JSON_DATA_TYPE",
        "Cannot read the type " + std::string(json.substr(0, 200)) + ": " + error.what());
  }
}

std::string type_to_json(const Type& type) {
  if (!type.user_defined.empty()) return type.user_defined;
  for (const auto& [name, id] : kPlainTypes) {
    if (id == type.id) return json_string(name);
  }
  switch (type.id) {
    case TypeId::Array:
      return R"({"type":"array","elementType":)" + type_to_json(*type.element()) +
             R"(,"containsNull":)" + boolean(type.fields[0].nullable) + "}";
    case TypeId::Map:
      return R"({"type":"map","keyType":)" + type_to_json(*type.fields[0].type) +
             R"(,"valueType":)" + type_to_json(*type.fields[1].type) + R"(,"valueContainsNull":)" +
             boolean(type.fields[1].nullable) + "}";
    case TypeId::Struct: return struct_to_json(type);
    default: return json_string(simple_name(type));
  }
}

}  // namespace broadhead
