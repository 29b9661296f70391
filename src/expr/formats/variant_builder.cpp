#include "expr/formats/variant_builder.h"

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/number_text.h"

namespace broadhead {
namespace {

constexpr size_t kLongestShortString = 63, kLargestSmallContainer = 255, kFirstSlots = 32;

void put_number(std::string& out, Int128 number, int width) {
  out.append(reinterpret_cast<const char*>(&number), width);
}

int width_of(size_t largest) { return static_cast<int>(std::bit_width(largest | 1) + 7) / 8; }

}  // namespace

VariantBuilder& VariantBuilder::fresh() {
  thread_local VariantBuilder builder;
  builder.bytes_.clear();
  builder.children_.clear();
  builder.keys_.clear();
  builder.slots_.assign(kFirstSlots, 0);
  builder.has_repeated_key_ = false;
  return builder;
}

void VariantBuilder::put(VariantTag tag, Int128 number, int width) {
  bytes_ += static_cast<char>(static_cast<int>(tag) << 2);
  put_number(bytes_, number, width);
}

void VariantBuilder::put_integer(int64_t number) {
  if (number == static_cast<int8_t>(number)) return put(VariantTag::Int8, number, 1);
  if (number == static_cast<int16_t>(number)) return put(VariantTag::Int16, number, 2);
  if (number == static_cast<int32_t>(number)) return put(VariantTag::Int32, number, 4);
  put(VariantTag::Int64, number, 8);
}

void VariantBuilder::put_decimal(Decimal number) {
  const auto fits = [&](int digits) {
    return number.scale <= digits &&
           std::max(number.unscaled, -number.unscaled) < kPowersOfTen[digits];
  };
  using enum VariantTag;
  put(fits(9) ? Decimal4 : fits(18) ? Decimal8 : Decimal16, number.scale, 1);
  put_number(bytes_, number.unscaled, fits(9) ? 4 : fits(18) ? 8 : 16);
}

void VariantBuilder::put_text(VariantTag tag, Text text) {
  if (tag == VariantTag::String && text.size() <= kLongestShortString) {
    bytes_ += static_cast<char>(text.size() << 2 | static_cast<int>(VariantForm::ShortString));
  } else {
    put(tag, text.size(), 4);
  }
  bytes_ += text;
}

// Exact if it has no exponent and few enough digits.
void VariantBuilder::put_json_number(const JsonNode& node) {
  if (const auto integer = parse_integer(node.text)) return put_integer(*integer);
  const size_t scale = node.text.size() - std::min(node.text.find('.'), node.text.size() - 1) - 1;
  if (scale <= kMaxDecimalPrecision && node.text.find_first_not_of("-.0123456789") == Text::npos) {
    const DecimalShape shape{kMaxDecimalPrecision, static_cast<int>(scale)};
    const Checked<Int128> unscaled = parse_decimal(node.text, shape);
    if (unscaled.ok()) return put_decimal({unscaled.value, shape.scale});
  }
  append(*type_of(TypeId::Double), Value::of(json_floating<double>(node.text).value()));
}

void VariantBuilder::append(const JsonNode& node) {
  using enum JsonNode::Kind;
  if (node.kind == Null) return put(VariantTag::Null);
  if (node.kind == Boolean) return put(node.text[0] == 't' ? VariantTag::True : VariantTag::False);
  if (node.kind == String) return put_text(VariantTag::String, node.text);
  if (node.kind == Integer || node.kind == Fraction) return put_json_number(node);
  const Container container = open();
  for (const JsonNode& child : node) {
    node.kind == Object ? next_member(child.name) : next_element();
    append(child);
  }
  close(container, node.kind == Object ? VariantForm::Object : VariantForm::Array);
}

void VariantBuilder::append(const Variant& variant) {
  const bool is_object = variant.kind() == TypeId::Map;
  if (!is_object && variant.kind() != TypeId::Array) return void(bytes_ += variant.bytes());
  const Container container = open();
  for (int32_t i = 0; i < variant.size(); ++i) {
    is_object ? next_member(variant.key(i)) : next_element();
    append(variant.child(i));
  }
  close(container, is_object ? VariantForm::Object : VariantForm::Array);
}

void VariantBuilder::append(const Type& type, const Value& value) {
  using enum TypeId;
  if (value.is_null()) return put(VariantTag::Null);
  if (is_variant(type)) return append(Variant(value.as<Segment>()));
  const auto as_it_is = [&](VariantTag tag) { put(tag, value.as<Int128>(), type.slot_width()); };
  switch (type.id) {
    case Boolean: return put(value.as<bool>() ? VariantTag::True : VariantTag::False);
    case Byte: return put_integer(value.as<int8_t>());
    case Short: return put_integer(value.as<int16_t>());
    case Int: return put_integer(value.as<int32_t>());
    case Long: return put_integer(value.as<int64_t>());
    case Float: return as_it_is(VariantTag::Float);
    case Double: return as_it_is(VariantTag::Double);
    case Date: return as_it_is(VariantTag::Date);
    case Timestamp: return as_it_is(VariantTag::Timestamp);
    case TimestampNtz: return as_it_is(VariantTag::TimestampNtz);
    case TypeId::Decimal: return put_decimal({value.as<Int128>(), type.scale});
    case String: return put_text(VariantTag::String, value.as<Text>());
    case Binary: return put_text(VariantTag::Binary, value.as<Text>());
    default: break;
  }
  const auto parts = value.as<Segment>();
  const Container container = open();
  for (int32_t i = 0; i < (type.id == Struct ? std::ssize(type.fields) : parts.size); ++i) {
    if (type.id == Struct) {
      next_member(type.fields[i].name);
      append(*type.fields[i].type, field_of(parts, i));
    } else {
      type.id == Map ? next_member(element_of(parts, i).as<Text>()) : next_element();
      append(*type.fields.back().type, element_of(parts, i, type.id == Map));
    }
  }
  close(container, type.id == Array ? VariantForm::Array : VariantForm::Object);
}

uint32_t VariantBuilder::id_of(Text key) {
  const auto slot_of = [&](Text wanted) -> uint32_t& {
    for (size_t at = std::hash<Text>()(wanted);; ++at) {
      uint32_t& slot = slots_[at & (slots_.size() - 1)];
      if (slot == 0 || keys_[slot - 1] == wanted) return slot;
    }
  };
  if (keys_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 4, 0);
    for (uint32_t id = 0; id < keys_.size(); ++id) slot_of(keys_[id]) = id + 1;
  }
  uint32_t& slot = slot_of(key);
  if (slot == 0) keys_.push_back(key), slot = static_cast<uint32_t>(keys_.size());
  return slot - 1;
}

void VariantBuilder::next_element() { children_.push_back({bytes_.size()}); }

void VariantBuilder::next_member(Text key) {
  children_.push_back({bytes_.size(), key, id_of(key)});
}

void VariantBuilder::close(Container container, VariantForm form) {
  const std::span children = std::span(children_).subspan(container.first_child);
  const size_t size = bytes_.size() - container.start;
  const bool is_object = form == VariantForm::Object,
             is_large = children.size() > kLargestSmallContainer;
  const int offset_width = width_of(size);
  int id_width = 0, flags = is_large << 2;
  if (is_object) {
    std::ranges::sort(children, {}, &Child::key);
    has_repeated_key_ |= std::ranges::adjacent_find(children, {}, &Child::id) != children.end();
    id_width = children.empty() ? 1 : width_of(std::ranges::max(children, {}, &Child::id).id);
    flags = is_large << 4 | (id_width - 1) << 2;
  }
  header_.assign(1, static_cast<char>((flags | (offset_width - 1)) << 2 | static_cast<int>(form)));
  put_number(header_, children.size(), is_large ? 4 : 1);
  for (const Child& child : children) put_number(header_, child.id, id_width);
  for (const Child& child : children)
    put_number(header_, child.start - container.start, offset_width);
  put_number(header_, size, offset_width);
  bytes_.insert(container.start, header_);
  children_.resize(container.first_child);
}

Value VariantBuilder::finish(Arena& arena) {
  if (has_repeated_key_) return {};
  constexpr int kVersion = 1;
  size_t size = 0, offset = 0;
  for (const Text key : keys_) size += key.size();
  const int width = width_of(std::max(size, keys_.size()));
  header_.assign(1, static_cast<char>((width - 1) << 6 | kVersion));
  put_number(header_, keys_.size(), width);
  put_number(header_, 0, width);
  for (const Text key : keys_) put_number(header_, offset += key.size(), width);
  for (const Text key : keys_) header_ += key;
  return store_variant(arena, copy_text(arena, bytes_), copy_text(arena, header_));
}

bool fits_variant(const Type& type, bool with_objects) {
  if (is_variant(type) || type.id <= TypeId::TimestampNtz) return true;
  if (!type.is_nested() || (type.id != TypeId::Array && !with_objects)) return false;
  if (type.id == TypeId::Map && type.element()->id != TypeId::String) return false;
  return std::ranges::all_of(
      type.fields, [&](const Field& field) { return fits_variant(*field.type, with_objects); });
}

Value variant_from_json(Arena& arena, const JsonNode& node) {
  VariantBuilder& builder = VariantBuilder::fresh();
  builder.append(node);
  return builder.finish(arena);
}

}  // namespace broadhead
