#include "expr/formats/variant.h"

#include <cstdio>
#include <cstdlib>

#include "expr/formats/json_writer.h"
#include "expr/functions/value_text.h"
#include "kernels/digest.h"
#include "kernels/error.h"

namespace broadhead {
namespace {

Error malformed() {
  return {ErrorKind::Runtime, "MALFORMED_VARIANT",
          "The bytes of a variant are malformed, or nest too deeply."};
}

Text take(Text& rest, uint64_t size) {
  if (size > rest.size()) throw malformed();
  const Text taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

uint64_t unsigned_of(Text bytes) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

Int128 signed_of(Text bytes) {
  Int128 number = static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

uint64_t entry(Text table, uint64_t index, int width) {
  take(table, index * width);
  return unsigned_of(take(table, width));
}

Text dictionary_key(Text metadata, uint64_t id) {
  const int width = static_cast<int>(unsigned_of(take(metadata, 1)) >> 6) + 1;
  const uint64_t count = unsigned_of(take(metadata, width));
  const Text offsets = take(metadata, (count + 1) * width);
  const uint64_t start = entry(offsets, id, width), end = entry(offsets, id + 1, width);
  take(metadata, start);
  return take(metadata, end - start);
}

void append_offset(std::string& out, int64_t micros) {
  const int minutes = static_cast<int>(std::abs(micros) / 60'000'000);
  char text[24];
  std::snprintf(text, sizeof text, "%c%02d:%02d", micros < 0 ? '-' : '+', minutes / 60,
                minutes % 60);
  out += text;
}

}  // namespace

Variant::Variant(Segment stored)
    : Variant(field_of(stored, 0).as<Text>(), field_of(stored, 1).as<Text>()) {}

Variant::Variant(Text value, Text metadata, int depth)
    : value_(value), metadata_(metadata), depth_(depth), content_(value) {
  if (depth > kMaxVariantDepth) throw malformed();
  const auto first = static_cast<uint8_t>(take(content_, 1)[0]);
  switch (static_cast<VariantForm>(first & 3)) {
    case VariantForm::Primitive: read_primitive(static_cast<VariantTag>(first >> 2)); break;
    case VariantForm::ShortString:
      kind_ = TypeId::String, content_ = take(content_, first >> 2);
      break;
    case VariantForm::Object: kind_ = TypeId::Map, read_container(first >> 2); break;
    case VariantForm::Array: kind_ = TypeId::Array, read_container(first >> 2); break;
  }
  value_ = Text(value.begin(), content_.end());
}

void Variant::read_primitive(VariantTag tag) {
  using enum TypeId;
  // By tag. Text gives its own length, in four bytes.
  constexpr std::pair<TypeId, int> kLayouts[] = {{Null, 0},
                                                 {Boolean, 0},
                                                 {Boolean, 0},
                                                 {Long, 1},
                                                 {Long, 2},
                                                 {Long, 4},
                                                 {Long, 8},
                                                 {Double, 8},
                                                 {TypeId::Decimal, 5},
                                                 {TypeId::Decimal, 9},
                                                 {TypeId::Decimal, 17},
                                                 {Date, 4},
                                                 {Timestamp, 8},
                                                 {TimestampNtz, 8},
                                                 {Float, 4},
                                                 {Binary, 4},
                                                 {String, 4}};
  if (tag > VariantTag::String) throw unsupported("a time, nanoseconds or a UUID in a variant");
  const auto [kind, width] = kLayouts[static_cast<int>(tag)];
  kind_ = kind;
  const Text fixed = take(content_, width);
  content_ = tag >= VariantTag::Binary ? take(content_, unsigned_of(fixed)) : fixed;
}

void Variant::read_container(uint8_t header) {
  const bool is_object = kind_ == TypeId::Map;
  offset_width_ = (header & 3) + 1;
  id_width_ = is_object ? (header >> 2 & 3) + 1 : 0;
  const bool is_large = header >> (is_object ? 4 : 2) & 1;
  const uint64_t count = unsigned_of(take(content_, is_large ? 4 : 1));
  ids_ = take(content_, count * id_width_);
  offsets_ = take(content_, (count + 1) * offset_width_);
  content_ = take(content_, entry(offsets_, count, offset_width_));
  size_ = static_cast<int32_t>(count);
}

Value Variant::scalar() const {
  switch (kind_) {
    case TypeId::Null: return {};
    case TypeId::Boolean:
      return Value::of(static_cast<VariantTag>(value_[0] >> 2) == VariantTag::True);
    case TypeId::String:
    case TypeId::Binary: return Value::of(content_);
    // The low bytes are those of any narrower slot, floats among them.
    default: return Value::of(static_cast<int64_t>(signed_of(content_)));
  }
}

Decimal Variant::decimal() const {
  Decimal number{signed_of(content_.substr(1)), static_cast<uint8_t>(content_[0])};
  constexpr Int128 kLimit = kPowersOfTen[kMaxDecimalPrecision];
  if (number.scale > kMaxDecimalPrecision || number.unscaled >= kLimit ||
      number.unscaled <= -kLimit)
    throw malformed();
  while (number.scale > 0 && number.unscaled % 10 == 0) number.unscaled /= 10, --number.scale;
  return number;
}

Variant Variant::child(int32_t index) const {
  Text rest = content_;
  take(rest, entry(offsets_, index, offset_width_));
  return {rest, metadata_, depth_ + 1};
}

Text Variant::key(int32_t index) const {
  return dictionary_key(metadata_, entry(ids_, index, id_width_));
}

std::optional<Variant> Variant::find(Text name) const {
  for (int32_t i = 0; i < size_ && kind_ == TypeId::Map; ++i) {
    if (key(i) == name) return child(i);
  }
  return std::nullopt;
}

Value Variant::stored(Arena& arena) const { return store_variant(arena, value_, metadata_); }

Value store_variant(Arena& arena, Text value, Text metadata) {
  const Segment row = new_segment(arena, *variant_type(), 1);
  row.columns[0].data<Text>()[0] = value;
  row.columns[1].data<Text>()[0] = metadata;
  return Value::of(row);
}

void append_variant_json(std::string& out, const Variant& variant, const TimeZone& zone) {
  using enum TypeId;
  const TypeId kind = variant.kind();
  switch (kind) {
    case Null: return void(out += "null");
    case String: return append_json_string(out, variant.scalar().as<Text>());
    case TypeId::Decimal: return void(out += decimal_text(variant.decimal()));
    case Binary: {
      Arena scratch;
      return append_json_string(out, to_base64(scratch, variant.scalar().as<Text>()));
    }
    case Date:
    case Timestamp:
    case TimestampNtz:
      out += '"';
      append_value(out, *type_of(kind), variant.scalar(), TextStyle::Cast, zone);
      if (kind == Timestamp) append_offset(out, zone.offset_at(variant.scalar().as<int64_t>()));
      return void(out += '"');
    case Array:
    case Map:
      out += kind == Map ? '{' : '[';
      for (int32_t i = 0; i < variant.size(); ++i) {
        out.append(i > 0, ',');
        if (kind == Map) append_json_string(out, variant.key(i)), out += ':';
        append_variant_json(out, variant.child(i), zone);
      }
      return void(out += kind == Map ? '}' : ']');
    case Boolean: return append_value(out, *type_of(kind), variant.scalar(), TextStyle::Cast, zone);
    default: return append_json_number(out, *type_of(kind), variant.scalar());
  }
}

}  // namespace broadhead
