#include "io/parquet_types.h"

#include "expr/formats/fields.h"
#include "kernels/error.h"

namespace broadhead {
namespace {

bool is_timestamp(const Type& type) {
  return type.id == TypeId::Timestamp || type.id == TypeId::TimestampNtz;
}

bool converts_without_loss(const Type& from, const Type& to) {
  if (from.id == TypeId::Decimal) {
    return to.id == TypeId::Decimal && to.scale >= from.scale &&
           to.precision - to.scale >= from.precision - from.scale;
  }
  if (from.is_integer()) {
    // Parquet keeps all the narrower integers in 32 bits.
    const bool narrow = from.id != TypeId::Long;
    if (to.id == TypeId::Decimal) return to.precision - to.scale >= (narrow ? 10 : 20);
    return narrow ? to.is_integer() || to.id == TypeId::Double ||
                        (from.id == TypeId::Int && to.id == TypeId::YearMonthInterval)
                  : to.id == TypeId::Long || to.id == TypeId::DayTimeInterval;
  }
  return from.id == to.id || (from.id == TypeId::Float && to.id == TypeId::Double) ||
         (from.is_text() && to.is_text()) || (is_timestamp(from) && is_timestamp(to));
}

}  // namespace

TypePtr storage_type(const TypePtr& type) {
  if (type->id == TypeId::DayTimeInterval) return type_of(TypeId::Long);
  if (type->id == TypeId::YearMonthInterval) return type_of(TypeId::Int);
  auto result = std::make_shared<Type>(*type);
  result->user_defined.clear();
  for (Field& field : result->fields) field.type = storage_type(field.type);
  return result;
}

TypePtr readable_as(const Type& stored, const TypePtr& wanted, const Settings& settings) {
  if (stored.id == TypeId::Null) return wanted;
  if (!converts_without_loss(stored, *wanted)) return nullptr;
  if (!wanted->is_nested()) return wanted;
  // A shredded variant has more fields, and must be put together first.
  if (is_variant(*wanted) && stored.fields.size() != wanted->fields.size()) return nullptr;
  auto result = std::make_shared<Type>(*wanted);
  bool any_found = false;
  for (int k = 0; Field & field : result->fields) {
    const int source =
        wanted->id == TypeId::Struct ? find_field(stored.fields, field.name, settings) : k++;
    if (source < 0) continue;
    any_found = true;
    field.name = stored.fields[source].name;
    field.type = readable_as(*stored.fields[source].type, field.type, settings);
    if (!field.type) return nullptr;
  }
  return any_found || stored.fields.size() != wanted->fields.size() ? result : nullptr;
}

TypePtr merge_types(const TypePtr& left, const TypePtr& right, const Settings& settings) {
  if (same_type(*left, *right) || right->id == TypeId::Null) return left;
  if (left->id == TypeId::Null) return right;
  if (left->id == TypeId::Decimal && right->id == TypeId::Decimal && left->scale == right->scale) {
    return left->precision > right->precision ? left : right;
  }
  if (left->id != right->id || !left->is_nested()) {
    throw Error(ErrorKind::Runtime, "CANNOT_MERGE_SCHEMAS",
                "Failed to merge the types " + sql_name(*left) + " and " + sql_name(*right) + ".");
  }
  auto result = std::make_shared<Type>(*left);
  for (int k = 0; const Field& field : right->fields) {
    const int at =
        left->id == TypeId::Struct ? find_field(left->fields, field.name, settings) : k++;
    if (at < 0) {
      result->fields.push_back(field);
    } else {
      result->fields[at].type = merge_types(left->fields[at].type, field.type, settings);
    }
  }
  return result;
}

}  // namespace broadhead
