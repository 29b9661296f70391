#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace broadhead {

// Spark's types. Every value fills one slot of fixed width, whose C++ type stands beside it.
enum class TypeId : uint8_t {
  Null,               // uint8_t, never valid
  Boolean,            // bool
  Byte,               // int8_t
  Short,              // int16_t
  Int,                // int32_t
  Long,               // int64_t
  Float,              // float
  Double,             // double
  Decimal,            // Int128, unscaled
  String,             // Text, in UTF-8
  Binary,             // Text
  Date,               // int32_t: days since 1970
  Timestamp,          // int64_t: microseconds since 1970, UTC
  TimestampNtz,       // int64_t: microseconds since 1970, on the wall clock
  DayTimeInterval,    // int64_t: microseconds
  YearMonthInterval,  // int32_t: months
  CalendarInterval,   // CalendarInterval
  Array,              // Segment of one column
  Map,                // Segment of two columns: keys, values
  Struct,             // Segment of one row, with a column for each field
};

struct Type;
using TypePtr = std::shared_ptr<const Type>;

struct Field {
  std::string name;
  TypePtr type;
  bool nullable = true;
  std::string metadata{};  // a JSON object, or empty
};

struct Type {
  TypeId id = TypeId::Null;
  int precision = 0, scale = 0;      // Decimal
  int start_unit = 0, end_unit = 0;  // the two ANSI intervals, numbered as in Spark
  std::vector<Field> fields{};       // Array: the element; Map: key, value; Struct: its fields
  std::string user_defined{};        // Spark's JSON for the user-defined type stored as this one

  bool is_integer() const { return id >= TypeId::Byte && id <= TypeId::Long; }
  bool is_floating() const { return id == TypeId::Float || id == TypeId::Double; }
  bool is_numeric() const { return id >= TypeId::Byte && id <= TypeId::Decimal; }
  bool is_text() const { return id == TypeId::String || id == TypeId::Binary; }
  bool is_nested() const { return id >= TypeId::Array; }
  // Whether slots point to memory outside themselves.
  bool has_heap() const { return is_text() || is_nested(); }
  const TypePtr& element() const { return fields[0].type; }
  int slot_width() const;
};

// A type that takes no parameter. The two ANSI intervals get their widest units.
const TypePtr& type_of(TypeId id);
TypePtr decimal_type(int precision, int scale);
TypePtr array_type(TypePtr element, bool contains_null = true);
TypePtr map_type(TypePtr key, TypePtr value, bool value_contains_null = true);
TypePtr struct_type(std::vector<Field> fields);
// Stored as a struct of two binary fields, `value` and `metadata`.
const TypePtr& variant_type();
bool is_variant(const Type& type);

// Whether the type, or one inside it, `matches`.
bool has_part(const Type& type, bool (*matches)(const Type&));
// Equality that ignores nullability and metadata.
bool same_type(const Type& left, const Type& right);
// As in a schema: array<bigint>.
std::string simple_name(const Type& type);
// As in messages and casts: ARRAY<BIGINT>.
std::string sql_name(const Type& type);

}  // namespace broadhead
