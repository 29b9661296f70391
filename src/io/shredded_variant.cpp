#include "io/shredded_variant.h"

#include <algorithm>

#include "expr/formats/variant_builder.h"
#include "kernels/error.h"

namespace broadhead {
namespace {

// A field of a group. It is null if the group has no such field.
struct Part {
  const Type* type = nullptr;
  Value value{};
};

Part part_of(const Type& type, const Value& group, Text name) {
  const auto field = std::ranges::find(type.fields, name, &Field::name);
  if (type.id != TypeId::Struct || group.is_null() || field == type.fields.end()) return {};
  if (name != "typed_value" && field->type->id != TypeId::Binary) return {};
  return {field->type.get(),
          field_of(group.as<Segment>(), static_cast<int>(field - type.fields.begin()))};
}

bool is_missing(const Type& type, const Value& group) {
  return part_of(type, group, "value").value.is_null() &&
         part_of(type, group, "typed_value").value.is_null();
}

void append_group(VariantBuilder& builder, const Type& type, const Value& group, Text metadata) {
  const Part typed = part_of(type, group, "typed_value");
  const Value bytes = part_of(type, group, "value").value;
  if (typed.value.is_null()) {
    return bytes.is_null() ? builder.append(type, Value())
                           : builder.append(Variant(bytes.as<Text>(), metadata));
  }
  if (!fits_variant(*typed.type, true))
    throw unsupported("a variant that holds " + sql_name(*typed.type));
  if (!typed.type->is_nested()) return builder.append(*typed.type, typed.value);
  const auto children = typed.value.as<Segment>();
  const VariantBuilder::Container container = builder.open();
  if (typed.type->id == TypeId::Array) {
    for (int32_t i = 0; i < children.size; ++i) {
      builder.next_element();
      append_group(builder, *typed.type->element(), element_of(children, i), metadata);
    }
    return builder.close(container, VariantForm::Array);
  }
  for (int k = 0; typed.type->id == TypeId::Struct && k < std::ssize(typed.type->fields); ++k) {
    const Field& field = typed.type->fields[k];
    if (is_missing(*field.type, field_of(children, k))) continue;
    builder.next_member(field.name);
    append_group(builder, *field.type, field_of(children, k), metadata);
  }
  if (!bytes.is_null()) {
    const Variant others(bytes.as<Text>(), metadata);
    for (int32_t i = 0; i < others.size(); ++i) {
      builder.next_member(others.key(i));
      builder.append(others.child(i));
    }
  }
  builder.close(container, VariantForm::Object);
}

}  // namespace

bool is_shredded_variant(const Type& stored) {
  return std::ranges::count(stored.fields, "typed_value", &Field::name) > 0;
}

Column unshred_variants(const Column& stored) {
  Column variants = new_column(variant_type(), stored.size, true);
  Arena arena;
  for (int64_t row = 0; row < stored.size; ++row) {
    const Value group = stored.get(row), metadata = part_of(*stored.type, group, "metadata").value;
    Value variant;
    if (!metadata.is_null()) {
      VariantBuilder& builder = VariantBuilder::fresh();
      append_group(builder, *stored.type, group, metadata.as<Text>());
      variant = builder.finish(arena);
    }
    if (variant.is_null() && !group.is_null()) {
      throw Error(ErrorKind::Runtime, "MALFORMED_VARIANT",
                  "A shredded variant has no metadata, or a key twice.");
    }
    variants.set(row, variant);
  }
  variants.heap = arena.release();
  return variants;
}

}  // namespace broadhead
