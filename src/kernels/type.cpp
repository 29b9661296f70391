#include "kernels/type.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace broadhead {
namespace {

struct TypeFacts {
  const char* name;
  int width;
};

constexpr std::array<TypeFacts, 20> kTypeFacts = {{
    {"void", 1},     {"boolean", 1},   {"tinyint", 1},   {"smallint", 2},      {"int", 4},
    {"bigint", 8},   {"float", 4},     {"double", 8},    {"decimal", 16},      {"string", 16},
    {"binary", 16},  {"date", 4},      {"timestamp", 8}, {"timestamp_ntz", 8}, {"interval", 8},
    {"interval", 4}, {"interval", 16}, {"array", 16},    {"map", 16},          {"struct", 16},
}};

const TypeFacts& facts(TypeId id) { return kTypeFacts[static_cast<size_t>(id)]; }

std::string interval_units(const Type& type) {
  static constexpr const char* kDayTime[] = {"day", "hour", "minute", "second"};
  static constexpr const char* kYearMonth[] = {"year", "month"};
  const char* const* units = type.id == TypeId::DayTimeInterval ? kDayTime : kYearMonth;
  const std::string start = std::string(" ") + units[type.start_unit];
  return type.start_unit == type.end_unit ? start : start + " to " + units[type.end_unit];
}

std::string sql_field_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return c == '_' || (c < 0x80 && std::isalnum(c)); };
  if (!name.empty() && name[0] > '9' && std::ranges::all_of(name, is_plain)) return name;
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

std::string type_name(const Type& type, bool sql) {
  if (is_variant(type)) return sql ? "VARIANT" : "variant";
  std::string name = facts(type.id).name;
  if (type.id == TypeId::Decimal) {
    name += "(" + std::to_string(type.precision) + "," + std::to_string(type.scale) + ")";
  } else if (type.id == TypeId::DayTimeInterval || type.id == TypeId::YearMonthInterval) {
    name += interval_units(type);
  }
  if (sql) {
    for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  if (!type.is_nested()) return name;

  name += "<";
  for (const Field& field : type.fields) {
    if (&field != type.fields.data()) name += sql ? ", " : ",";
    if (type.id == TypeId::Struct)
      name += sql ? sql_field_name(field.name) + ": " : field.name + ":";
    name += type_name(*field.type, sql);
    if (sql && type.id == TypeId::Struct && !field.nullable) name += " NOT NULL";
  }
  return name + ">";
}

TypePtr share(Type type) { return std::make_shared<const Type>(std::move(type)); }

}  // namespace

int Type::slot_width() const { return facts(id).width; }

const TypePtr& type_of(TypeId id) {
  static const auto types = [] {
    std::array<TypePtr, kTypeFacts.size()> all;
    for (size_t i = 0; i < all.size(); ++i) {
      Type type{.id = static_cast<TypeId>(i)};
      if (type.id == TypeId::DayTimeInterval) type.end_unit = 3;
      if (type.id == TypeId::YearMonthInterval) type.end_unit = 1;
      all[i] = share(type);
    }
    return all;
  }();
  return types[static_cast<size_t>(id)];
}

TypePtr decimal_type(int precision, int scale) {
  return share({.id = TypeId::Decimal, .precision = precision, .scale = scale});
}

TypePtr array_type(TypePtr element, bool contains_null) {
  Type type{.id = TypeId::Array};
  type.fields.push_back({"element", std::move(element), contains_null});
  return share(std::move(type));
}

TypePtr map_type(TypePtr key, TypePtr value, bool value_contains_null) {
  Type type{.id = TypeId::Map};
  type.fields.push_back({"key", std::move(key), false});
  type.fields.push_back({"value", std::move(value), value_contains_null});
  return share(std::move(type));
}

TypePtr struct_type(std::vector<Field> fields) {
  return share({.id = TypeId::Struct, .fields = std::move(fields)});
}

const TypePtr& variant_type() {
  static const TypePtr type = share({.id = TypeId::Struct,
                                     .fields = {{"value", type_of(TypeId::Binary), false},
                                                {"metadata", type_of(TypeId::Binary), false}},
                                     .user_defined = R"("variant")"});
  return type;
}

bool is_variant(const Type& type) { return type.user_defined == variant_type()->user_defined; }

bool has_part(const Type& type, bool (*matches)(const Type&)) {
  return matches(type) || std::ranges::any_of(type.fields, [matches](const Field& field) {
           return has_part(*field.type, matches);
         });
}

bool same_type(const Type& left, const Type& right) {
  if (&left == &right) return true;
  return left.id == right.id && left.precision == right.precision && left.scale == right.scale &&
         left.start_unit == right.start_unit && left.end_unit == right.end_unit &&
         left.user_defined == right.user_defined &&
         std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(),
                    right.fields.end(), [&](const Field& a, const Field& b) {
                      return (left.id != TypeId::Struct || a.name == b.name) &&
                             same_type(*a.type, *b.type);
                    });
}

std::string simple_name(const Type& type) { return type_name(type, false); }
std::string sql_name(const Type& type) { return type_name(type, true); }

}  // namespace broadhead
