#include "expr/functions/coercion.h"

#include <algorithm>

#include "kernels/utf8.h"

namespace broadhead {
namespace {

using enum TypeId;

TypePtr decimal_for(const Type& type) {
  const DecimalShape shape = decimal_shape(type);
  return decimal_type(shape.precision, shape.scale);
}

// Past 38 digits, decimals give way so that whole digits are kept.
TypePtr wider_decimal(DecimalShape left, DecimalShape right) {
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  const int scale = std::min(std::max(left.scale, right.scale), kMaxDecimalPrecision - whole);
  return decimal_type(whole + scale, scale);
}

// `low` has the earlier TypeId.
TypePtr common_number(const Type& low, const Type& high, bool ansi) {
  if (high.id == TypeId::Decimal) {
    if (low.is_floating()) return type_of(Double);
    return wider_decimal(decimal_shape(low), decimal_shape(high));
  }
  return type_of(ansi && high.id == Float && low.id != Float ? Double : high.id);
}

TypePtr common_with_string(const TypePtr& other, bool ansi) {
  if (other->is_nested() || other->id == TypeId::CalendarInterval) return nullptr;
  if (!ansi) return other->id == Boolean || other->id == Binary ? nullptr : type_of(String);
  if (other->is_numeric()) return type_of(other->is_integer() ? Long : Double);
  return is_ansi_interval(*other) ? nullptr : other;
}

TypePtr common_nested(const Type& left, const Type& right, const Settings& settings) {
  if (left.fields.size() != right.fields.size() || is_variant(left) != is_variant(right))
    return nullptr;
  Type merged = left;
  if (left.user_defined != right.user_defined) merged.user_defined.clear();
  for (size_t i = 0; i < merged.fields.size(); ++i) {
    Field& field = merged.fields[i];
    const Field& other = right.fields[i];
    const bool same_name = settings.case_sensitive
                               ? field.name == other.name
                               : equal_ignoring_ascii_case(field.name, other.name);
    const TypePtr common = common_type(field.type, other.type, settings);
    if (!common || (left.id == Struct && !same_name)) return nullptr;
    const bool is_parsed =
        common->id != String && (field.type->id == String || other.type->id == String);
    field.nullable = field.nullable || other.nullable || is_parsed;
    field.type = common;
  }
  return std::make_shared<const Type>(std::move(merged));
}

// Beside a decimal, an integer literal counts only for the digits that it has.
TypePtr decimal_for_operand(const Expr& operand) {
  const TypeId id = operand.type->id;
  if (operand.kind != ExprKind::Literal || id == Byte || !operand.literal.is_valid(0)) {
    return decimal_for(*operand.type);
  }
  const Value value = operand.literal.get(0);
  const Int128 number = id == Long  ? value.as<int64_t>()
                        : id == Int ? value.as<int32_t>()
                                    : value.as<int16_t>();
  int digits = 1;
  while (kPowersOfTen[digits] <= std::max(number, -number)) ++digits;
  return decimal_type(digits, 0);
}

}  // namespace

bool is_orderable(const Type& type) {
  return type.id != Map && type.id != TypeId::CalendarInterval && !is_variant(type) &&
         std::ranges::all_of(type.fields, [](const Field& f) { return is_orderable(*f.type); });
}

bool casts_implicitly(const Type& from, const Type& to) {
  if (from.id == Null) return true;
  if (is_variant(from)) return to.id == String;
  if (from.is_nested() || to.is_nested()) return false;
  return from.id == String || to.id == String || (from.is_numeric() && to.is_numeric()) ||
         (is_datetime(from) && is_datetime(to));
}

DecimalShape decimal_shape(const Type& type) {
  switch (type.id) {
    case Boolean: return {1, 0};
    case Byte: return {3, 0};
    case Short: return {5, 0};
    case Int: return {10, 0};
    case Long: return {20, 0};
    case Float: return {14, 7};
    case Double: return {30, 15};
    default: return {type.precision, type.scale};
  }
}

TypePtr common_type(const TypePtr& left, const TypePtr& right, const Settings& settings) {
  if (left == right || right->id == Null) return left;
  if (left->id == Null) return right;
  if (left->is_numeric() && right->is_numeric()) {
    return left->id < right->id ? common_number(*left, *right, settings.ansi)
                                : common_number(*right, *left, settings.ansi);
  }
  if (left->id == right->id) {
    if (left->is_nested()) return common_nested(*left, *right, settings);
    if (!is_ansi_interval(*left)) return left;
    return std::make_shared<const Type>(
        Type{.id = left->id,
             .start_unit = std::min(left->start_unit, right->start_unit),
             .end_unit = std::max(left->end_unit, right->end_unit)});
  }
  if (is_datetime(*left) && is_datetime(*right)) {
    return type_of(left->id == Timestamp || right->id == Timestamp ? Timestamp : TimestampNtz);
  }
  if (left->id == String) return common_with_string(right, settings.ansi);
  if (right->id == String) return common_with_string(left, settings.ansi);
  return nullptr;
}

void unify_operands(FunctionCall& call) {
  for (const int i : {0, 1}) {
    if (call.type(i).is_integer() && call.is(1 - i, TypeId::Decimal)) {
      call.args[i] =
          cast(call.args[i], decimal_for_operand(*call.args[i]), CastMode::Ansi, call.settings);
    }
  }
  if (call.is(0, TypeId::Decimal) && call.is(1, TypeId::Decimal)) return;
  const TypePtr common = common_type(call.args[0]->type, call.args[1]->type, call.settings);
  if (!common) {
    throw call.mismatch(
        "BINARY_OP_DIFF_TYPES",
        "the left and right operands of the binary operator have incompatible types (" +
            quoted_type(call.type(0)) + " and " + quoted_type(call.type(1)) + ").");
  }
  for (const int i : {0, 1}) call.cast_to(i, common);
}

}  // namespace broadhead
