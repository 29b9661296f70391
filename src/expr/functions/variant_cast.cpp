#include "expr/functions/variant_cast.h"

#include <algorithm>

#include "expr/formats/variant_builder.h"
#include "expr/functions/array_building.h"
#include "expr/functions/flat_cast.h"
#include "expr/functions/nested.h"
#include "expr/functions/value_text.h"

namespace broadhead {
namespace {

using enum TypeId;

// Each of these is null for a variant of another kind.

ExprPtr scalar_in(const ExprPtr& variant, TypeId kind) {
  const auto logic = [kind](Segment stored) {
    const Variant value(stored);
    return value.kind() == kind ? value.scalar() : Value();
  };
  return call("variant_scalar", type_of(kind), scalar_kernel(logic), {variant}, Nullable::Always);
}

// In a form from which a cast to `to` gives the exact result, since each value has its own scale.
ExprPtr decimal_in(const ExprPtr& variant, const Type& to) {
  constexpr int kMicroDigits = 6;
  const bool is_floating = to.is_floating() || to.id == Boolean;
  const DecimalShape shape{kMaxDecimalPrecision, to.id == Timestamp ? kMicroDigits : to.scale};
  const Rounding rounding = to.id == TypeId::Decimal ? Rounding::HalfUp : Rounding::Down;
  const auto logic = [=](Segment stored) {
    const Variant value(stored);
    if (value.kind() != TypeId::Decimal) return Value();
    if (is_floating) return Value::of(decimal_to_floating<double>(value.decimal()));
    const Checked<Int128> number = rescale(value.decimal(), shape, rounding);
    return number.ok() ? Value::of(number.value) : Value();
  };
  const TypePtr type = is_floating ? type_of(Double) : decimal_type(shape.precision, shape.scale);
  return call("variant_decimal for " + simple_name(to), type, scalar_kernel(logic), {variant},
              Nullable::Always);
}

ExprPtr elements_in(const ExprPtr& variant) {
  const TypePtr type = array_type(variant_type(), false);
  const auto logic = [type](Arena& arena, Segment stored) -> Checked<Segment> {
    const Variant array(stored);
    if (array.kind() != Array) return Outcome::Null;
    return build_array(arena, *type, array.size(),
                       [&](int32_t i) { return array.child(i).stored(arena); });
  };
  return call("variant_elements", type, scalar_kernel(logic), {variant}, Nullable::Always);
}

ExprPtr members_in(const ExprPtr& variant) {
  const TypePtr type = map_type(type_of(String), variant_type(), false);
  const auto logic = [type](Arena& arena, Segment stored) -> Checked<Segment> {
    const Variant object(stored);
    if (object.kind() != Map) return Outcome::Null;
    const Segment members = new_segment(arena, *type, object.size());
    for (int32_t i = 0; i < object.size(); ++i) {
      members.columns[0].set(i, Value::of(object.key(i)));
      members.columns[1].set(i, object.child(i).stored(arena));
    }
    return members;
  };
  return call("variant_members", type, scalar_kernel(logic), {variant}, Nullable::Always);
}

class VariantCaster {
 public:
  VariantCaster(bool is_try, const Settings& settings)
      : is_try_(is_try), settings_(settings), zone_(TimeZone::named(settings.time_zone)) {}

  ExprPtr convert(const ExprPtr& variant, const TypePtr& to) const {
    if (is_variant(*to)) return variant;
    if (to->id == String) return as_text(variant);
    const ExprPtr result = to->is_nested() ? as_nested(variant, to) : as_scalar(variant, to);
    return is_try_ ? result : checked(result, variant);
  }

 private:
  ExprPtr invoke(const char* function, Exprs args) const {
    return resolve_function(function, std::move(args), settings_);
  }

  ExprPtr as_text(const ExprPtr& variant) const {
    const auto logic = [&zone = zone_](Arena& arena, Segment stored) -> Checked<Text> {
      const Variant value(stored);
      if (value.kind() == Null) return Outcome::Null;
      if (value.kind() == String) return value.scalar().as<Text>();
      const bool is_json = value.kind() == TypeId::Decimal || value.kind() >= Array;
      return is_json
                 ? value_text(arena, *variant_type(), Value::of(stored), TextStyle::Cast, zone)
                 : value_text(arena, *type_of(value.kind()), value.scalar(), TextStyle::Cast, zone);
    };
    return call(op_under("variant_text", settings_), type_of(String), scalar_kernel(logic),
                {variant}, Nullable::Always);
  }

  // Tries each kind that the variant may hold, the likeliest first.
  ExprPtr as_scalar(const ExprPtr& variant, const TypePtr& to) const {
    std::vector<TypeId> kinds{Long, TypeId::Decimal, Double,       String, Boolean, Float,
                              Date, Timestamp,       TimestampNtz, Binary};
    std::ranges::stable_partition(kinds, [&](TypeId kind) { return kind == to->id; });
    Exprs attempts;
    for (const TypeId kind : kinds) {
      const ExprPtr held =
          kind == TypeId::Decimal ? decimal_in(variant, *to) : scalar_in(variant, kind);
      if (kind == to->id || flat_cast(held->type, to, CastMode::Try, settings_).kernel) {
        attempts.push_back(cast(held, to, CastMode::Try, settings_));
      }
    }
    return coalesce(std::move(attempts));
  }

  ExprPtr each(const ExprPtr& variants, const TypePtr& to) const {
    const ExprPtr element = element_variable(*variants);
    return transform(variants, element->column, 0, convert(element, to));
  }

  ExprPtr as_nested(const ExprPtr& variant, const TypePtr& to) const {
    if (to->id == Array) return each(elements_in(variant), to->element());
    const ExprPtr members = members_in(variant);
    if (to->id == Map) {
      return invoke("map_from_arrays",
                    {map_column(members, 0), each(map_column(members, 1), to->fields[1].type)});
    }
    Exprs fields;
    for (const Field& field : to->fields) {
      fields.push_back(
          convert(invoke("try_element_at", {members, string_literal(field.name)}), field.type));
    }
    return case_when({invoke("isnotnull", {members}), struct_of(to, std::move(fields))});
  }

  ExprPtr checked(const ExprPtr& result, const ExprPtr& variant) const {
    const auto logic = [](Value converted, Segment stored) {
      return Checked<Value>(converted, !converted.is_null() || Variant(stored).kind() == Null);
    };
    return call("variant_cast", result->type, scalar_kernel(logic), {result, variant},
                Nullable::Always, [to = result->type, &zone = zone_](const Row& args) {
                  std::string json;
                  append_variant_json(json, Variant(args.get<Segment>(1)), zone);
                  return Error(ErrorKind::Runtime, "INVALID_VARIANT_CAST",
                               "The variant value `" + json + "` cannot be cast into `" +
                                   quoted_type(*to) + "`. Please use `try_variant_get` instead.");
                });
  }

  bool is_try_;
  const Settings& settings_;
  const TimeZone& zone_;
};

}  // namespace

ExprPtr cast_from_variant(const ExprPtr& variant, const TypePtr& to, bool is_try,
                          const Settings& settings) {
  if (!fits_variant(*to, true) || has_part(*to, [](const Type& part) { return part.id == Null; }))
    return nullptr;
  const ExprPtr result = VariantCaster(is_try, settings).convert(variant, to);
  return cast(result, to, CastMode::Ansi, settings);
}

ExprPtr cast_to_variant(const ExprPtr& value, bool with_objects) {
  if (!fits_variant(*value->type, with_objects)) return nullptr;
  const auto logic = [type = value->type](Arena& arena, Value given) -> Checked<Value> {
    if (given.is_null()) return Outcome::Null;
    VariantBuilder& builder = VariantBuilder::fresh();
    builder.append(*type, given);
    const Value variant = builder.finish(arena);
    return {variant, !variant.is_null()};
  };
  return call("to_variant", variant_type(), scalar_kernel(logic), {value},
              Nullable::IfAnyArgumentIs,
              fails_with(ErrorKind::Runtime, "VARIANT_DUPLICATE_KEY",
                         "An object of a variant cannot have a key twice."));
}

}  // namespace broadhead
