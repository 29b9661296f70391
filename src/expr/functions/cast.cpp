#include <algorithm>

#include "expr/functions/coercion.h"
#include "expr/functions/flat_cast.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "expr/functions/text_parsing.h"
#include "expr/functions/value_text.h"
#include "expr/functions/variant_cast.h"

namespace broadhead {
namespace {

// Whether a cast would change nothing, nullability and field names included.
bool is_identical(const Type& from, const Type& to) {
  return &from == &to ||
         (same_type(from, to) && from.user_defined == to.user_defined &&
          std::ranges::equal(from.fields, to.fields, [](const Field& a, const Field& b) {
            return a.nullable == b.nullable && a.name == b.name && is_identical(*a.type, *b.type);
          }));
}

Error cast_failure(const Type& from, const Type& to, const Value& value, const TimeZone& zone) {
  const bool is_text = from.id == TypeId::String;
  if (to.id == TypeId::Decimal &&
      (!is_text ||
       parse_decimal(trim_blanks(value.as<Text>()), decimal_shape(to)).outcome == Outcome::Fail)) {
    std::string number;
    append_value(number, from, value, TextStyle::Cast, zone);
    return {ErrorKind::Arithmetic, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
            number + " cannot be represented as Decimal(" + std::to_string(to.precision) + ", " +
                std::to_string(to.scale) + ")." + kAnsiAdvice};
  }
  const std::string opening = "The value " + sql_literal(from, value, zone) + " of the type " +
                              quoted_type(from) + " cannot be cast to " + quoted_type(to);
  if (!is_text && !(from.is_floating() && to.id == TypeId::Timestamp)) {
    return {
        ErrorKind::Arithmetic, "CAST_OVERFLOW",
        opening +
            " due to an overflow. Use `try_cast` to tolerate overflow and return NULL instead."};
  }
  const ErrorKind kind = to.is_numeric()   ? ErrorKind::NumberFormat
                         : is_datetime(to) ? ErrorKind::DateTime
                                           : ErrorKind::Runtime;
  return {kind, "CAST_INVALID_INPUT",
          opening +
              " because it is malformed. Correct the value as per the syntax, or change its target "
              "type. Use `try_cast` to tolerate malformed input and return NULL instead."};
}

// Spark's schema, which allows for nulls in some casts that cannot give one, and not in others.
bool is_declared_nullable(const Type& from, const Type& to, bool can_fail) {
  if (to.id == TypeId::Decimal) return can_fail;
  if (from.is_integer()) return false;
  if (from.id == TypeId::Decimal && to.id == TypeId::Timestamp) return false;
  if (is_datetime(from) && is_datetime(to)) {
    return from.id == TypeId::TimestampNtz ? to.id == TypeId::Date
                                           : from.id == TypeId::Date && to.id != TypeId::Timestamp;
  }
  return can_fail && !is_ansi_interval(from) && !(from.is_numeric() && is_ansi_interval(to));
}

class Caster {
 public:
  Caster(CastMode mode, const Settings& settings) : mode_(mode), settings_(settings) {}

  // Null if there is no such cast.
  ExprPtr convert(const ExprPtr& expr, const TypePtr& to) const {
    const Type& from = *expr->type;
    if (is_identical(from, *to)) return expr;
    if (from.id == TypeId::Null && expr->kind == ExprKind::Literal) return null_literal(to);
    if (same_type(from, *to)) return retype(expr, to);
    if (is_variant(from)) return cast_from_variant(expr, to, mode_ == CastMode::Try, settings_);
    if (is_variant(*to) && from.id != TypeId::Null) return cast_to_variant(expr, false);
    if (from.id != to->id || !from.is_nested()) return convert_flat(expr, to);
    if (from.fields.size() != to->fields.size()) return nullptr;
    return from.id == TypeId::Array ? convert_array(expr, to) : convert_parts(expr, to);
  }

 private:
  ExprPtr retype(const ExprPtr& expr, const TypePtr& to) const {
    return call("cast", to, identity_kernel(), {expr},
                mode_ == CastMode::Try ? Nullable::Always : Nullable::IfAnyArgumentIs);
  }

  ExprPtr convert_flat(const ExprPtr& expr, const TypePtr& to) const {
    const TypePtr& from = expr->type;
    const Conversion conversion = flat_cast(from, to, mode_, settings_);
    if (!conversion.kernel) return nullptr;
    std::string op = "cast";
    ErrorMaker on_failure;
    bool nullable = mode_ == CastMode::Try || is_declared_nullable(*from, *to, conversion.can_fail);
    if (conversion.can_fail && mode_ == CastMode::Ansi) {
      on_failure = [from, to, zone = settings_.time_zone](const Row& args) {
        return cast_failure(*from, *to, args[0], TimeZone::named(zone));
      };
    } else if (conversion.can_fail) {
      op = mode_ == CastMode::Try ? "try_cast" : "legacy_cast";
      nullable = nullable || !(from->is_integer() && to->is_integer());
    }
    if (conversion.reads_settings) op = op_under(op, settings_);
    return call(op, to, conversion.kernel, {expr},
                nullable ? Nullable::Always : Nullable::IfAnyArgumentIs, on_failure);
  }

  ExprPtr convert_array(const ExprPtr& array, const TypePtr& to) const {
    const ExprPtr element = element_variable(*array);
    const ExprPtr body = convert(element, to->element());
    return body ? retype(transform(array, element->column, 0, body), to) : nullptr;
  }

  // A struct field by field, and a map by its keys and its values.
  ExprPtr convert_parts(const ExprPtr& expr, const TypePtr& to) const {
    const bool is_map = to->id == TypeId::Map;
    Exprs parts;
    for (int i = 0; i < std::ssize(to->fields); ++i) {
      const TypePtr& part = to->fields[i].type;
      parts.push_back(is_map ? convert(map_column(expr, i), array_type(part))
                             : convert(struct_field(expr, i), part));
      if (!parts.back()) return nullptr;
    }
    if (is_map) return retype(resolve_function("map_from_arrays", parts, settings_), to);
    const ExprPtr row = struct_of(to, std::move(parts));
    if (!expr->nullable) return row;
    return case_when({resolve_function("isnull", {expr}, settings_), null_literal(to), row});
  }

  CastMode mode_;
  const Settings& settings_;
};

}  // namespace

ExprPtr cast(const ExprPtr& expr, const TypePtr& to, CastMode mode, const Settings& settings) {
  if (const ExprPtr result = Caster(mode, settings).convert(expr, to)) {
    return with_name(result, expr->name);
  }
  const FunctionCall call{"CAST", {expr}, settings, [&](const FunctionCall&) {
                            return "CAST(" + expr->name + " AS " + sql_name(*to) + ")";
                          }};
  const std::string refusal = "cannot cast " + quoted_type(*expr->type) + " to " + quoted_type(*to);
  if (expr->type->id == TypeId::Date ? to->is_numeric()
                                     : expr->type->is_numeric() && to->id == TypeId::Date) {
    const char* const function = to->is_numeric() ? "UNIX_DATE" : "DATE_FROM_UNIX_DATE";
    throw call.mismatch("CAST_WITH_FUNC_SUGGESTION",
                        refusal + ". You can use the function `" + function + "` instead.");
  }
  if (mode == CastMode::Ansi && Caster(CastMode::Legacy, settings).convert(expr, to)) {
    throw call.mismatch("CAST_WITH_CONF_SUGGESTION", refusal + " with ANSI mode on." + kAnsiAdvice);
  }
  throw call.mismatch("CAST_WITHOUT_SUGGESTION", refusal + ".");
}

void register_cast_functions(Registry& registry) {
  using enum TypeId;
  const auto add = [&](const char* name, const TypePtr& type) {
    registry
        .add(name, 1,
             [type](FunctionCall& call) {
               call.cast_to(0, type);
               return call.args[0];
             })
        .named([](const FunctionCall& call) { return call.args[0]->name; });
  };
  for (const TypeId id :
       {Boolean, Byte, Short, Int, Long, Float, Double, String, Binary, Date, Timestamp}) {
    add(simple_name(*type_of(id)).c_str(), type_of(id));
  }
  add("decimal", decimal_type(10, 0));
  registry.add("typeof", 1,
               [](FunctionCall& call) { return string_literal(simple_name(call.type(0))); });
}

}  // namespace broadhead
