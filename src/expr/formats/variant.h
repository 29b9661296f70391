#pragma once

// Reads the binary encoding of a variant, which Spark and Parquet share.

#include <optional>
#include <string>

#include "kernels/decimal.h"
#include "kernels/time_zone.h"
#include "kernels/type.h"

namespace broadhead {

// The two low bits of a value's first byte.
enum class VariantForm : uint8_t { Primitive, ShortString, Object, Array };
// The other six bits of a primitive's.
enum class VariantTag : uint8_t {
  Null,
  True,
  False,
  Int8,
  Int16,
  Int32,
  Int64,
  Double,
  Decimal4,
  Decimal8,
  Decimal16,
  Date,
  Timestamp,
  TimestampNtz,
  Float,
  Binary,
  String,
};

// Deeper values are refused, so that walking one cannot overflow the stack.
constexpr int kMaxVariantDepth = 1000;

// A view of a value. Every method throws if the bytes are malformed.
class Variant {
 public:
  explicit Variant(Segment stored);
  // `value` may go on past its end.
  Variant(Text value, Text metadata, int depth = 0);

  // An object is a Map, every integer a Long, and JSON's null a Null.
  TypeId kind() const { return kind_; }
  // In the slot of its kind. Not for a decimal, an array or an object.
  Value scalar() const;
  // Without trailing zeros.
  Decimal decimal() const;

  // The elements of an array, or the members of an object in the order of their keys.
  int32_t size() const { return size_; }
  Variant child(int32_t index) const;
  Text key(int32_t index) const;
  std::optional<Variant> find(Text name) const;

  Text bytes() const { return value_; }
  // It shares this one's bytes.
  Value stored(Arena& arena) const;

 private:
  void read_primitive(VariantTag tag);
  void read_container(uint8_t header);

  Text value_, metadata_;
  int depth_;
  TypeId kind_;
  Text content_;  // after the header; of a container, its children
  Text ids_, offsets_;
  int32_t size_ = 0;
  int id_width_ = 0, offset_width_ = 0;
};

Value store_variant(Arena& arena, Text value, Text metadata);
void append_variant_json(std::string& out, const Variant& variant, const TimeZone& zone);

}  // namespace broadhead
