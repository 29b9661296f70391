#include "expr/functions/function_call.h"

#include "expr/functions/coercion.h"
#include "expr/projection.h"
#include "kernels/time_zone.h"

namespace broadhead {
namespace {

std::string ordinal(int index) {
  static constexpr const char* kWords[] = {"first", "second", "third"};
  return index < 3 ? kWords[index] : std::to_string(index + 1) + "th";
}

}  // namespace

std::string FunctionCall::text() const { return namer ? namer(*this) : name + argument_list(args); }

const TimeZone& FunctionCall::zone() const { return TimeZone::named(settings.time_zone); }

const TimeZone& FunctionCall::zone_of(int index) const {
  return is(index, TypeId::Timestamp) ? zone() : TimeZone::utc();
}

void FunctionCall::default_to(int index, int32_t value) {
  if (size() == index) args.push_back(int_literal(value));
}

void FunctionCall::default_to(int index, const char* value) {
  if (size() == index) args.push_back(string_literal(value));
}

void FunctionCall::cast_to(int index, const TypePtr& to) {
  if (same_type(type(index), *to)) return;
  args[index] = cast(args[index], to, session_cast_mode(settings), settings);
}

void FunctionCall::coerce(int index, TypeId to) {
  if (is(index, to)) return;
  require(index, casts_implicitly(type(index), *type_of(to)), quoted_type(*type_of(to)));
  cast_to(index, type_of(to));
}

void FunctionCall::coerce(const std::vector<TypeId>& parameters) {
  for (int i = 0; i < size() && i < std::ssize(parameters); ++i) coerce(i, parameters[i]);
}

void FunctionCall::coerce_to_number(int index) {
  if (is(index, TypeId::String) || is(index, TypeId::Null)) coerce(index, TypeId::Double);
  require(index, type(index).is_numeric(), "\"NUMERIC\"");
}

void FunctionCall::coerce_to_text(int index) {
  if (!type(index).is_text()) coerce(index, TypeId::String);
}

void FunctionCall::coerce_to_timestamp(int index) {
  if (!is(index, TypeId::TimestampNtz)) coerce(index, TypeId::Timestamp);
}

TypePtr FunctionCall::unify(const std::vector<int>& positions) {
  TypePtr common = type_of(TypeId::Null);
  // Strings go first, so that the legacy rules can widen types that have nothing else in common.
  for (const int i : positions) {
    if (!settings.ansi && is(i, TypeId::String)) common = args[i]->type;
  }
  for (const int i : positions) {
    if (common) common = common_type(common, args[i]->type, settings);
  }
  if (!common) {
    std::string types;
    for (const int i : positions) types += (types.empty() ? "" : " or ") + quoted_type(type(i));
    throw mismatch(
        "DATA_DIFF_TYPES",
        "Input to `" + name + "` should all be the same type, but it's (" + types + ").");
  }
  for (const int i : positions) {
    args[i] = cast(args[i], common, session_cast_mode(settings), settings);
  }
  return common;
}

TypePtr FunctionCall::unify(int first, int step) {
  std::vector<int> positions;
  for (int i = first; i < size(); i += step) positions.push_back(i);
  return unify(positions);
}

void FunctionCall::require(int index, bool satisfied, const std::string& required_type) const {
  if (satisfied) return;
  throw mismatch("UNEXPECTED_INPUT_TYPE", "The " + ordinal(index) + " parameter requires the " +
                                              required_type + " type, however \"" +
                                              args[index]->name + "\" has the type " +
                                              quoted_type(type(index)) + ".");
}

void FunctionCall::require_ordering(const Type& type) const {
  if (is_orderable(type)) return;
  throw mismatch("INVALID_ORDERING_TYPE",
                 "The `" + name + "` does not support ordering on type " + quoted_type(type) + ".");
}

std::optional<Column> FunctionCall::constant(int index) const {
  if (args[index]->kind == ExprKind::Literal) return args[index]->literal;
  return constant_value(args[index], settings);
}

Column FunctionCall::required_constant(int index, const std::string& parameter) const {
  if (auto value = constant(index)) return *value;
  throw mismatch("NON_FOLDABLE_INPUT",
                 "the input `" + parameter + "` should be a foldable " + quoted_type(type(index)) +
                     " expression; however, got \"" + args[index]->name + "\".");
}

Error FunctionCall::mismatch(const std::string& subclass, const std::string& detail) const {
  return analysis_error("DATATYPE_MISMATCH." + subclass,
                        "Cannot resolve \"" + text() + "\" due to data type mismatch: " + detail);
}

Error FunctionCall::wrong_count(const std::string& expected) const {
  return analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                        "The `" + name + "` requires " + expected +
                            " parameters but the actual number is " + std::to_string(size()) + ".");
}

ErrorMaker FunctionCall::if_strict(ErrorMaker on_failure) const {
  return is_strict() ? std::move(on_failure) : ErrorMaker();
}

Nullable FunctionCall::nullable_unless_strict() const {
  return is_strict() ? Nullable::IfAnyArgumentIs : Nullable::Always;
}

ExprPtr FunctionCall::apply(TypePtr result, KernelPtr kernel, Nullable nullable,
                            ErrorMaker on_failure) const {
  return call(op_under(name, settings), std::move(result), std::move(kernel), args, nullable,
              std::move(on_failure));
}

ExprPtr FunctionCall::apply(TypeId result, KernelPtr kernel, Nullable nullable,
                            ErrorMaker on_failure) const {
  return apply(type_of(result), std::move(kernel), nullable, std::move(on_failure));
}

ExprPtr FunctionCall::invoke(const std::string& function, Exprs arguments) const {
  return resolve_function(function, std::move(arguments), settings);
}

std::string op_under(std::string op, const Settings& settings) {
  if (!settings.ansi) op += " legacy";
  if (settings.legacy_time_patterns) op += " with legacy patterns";
  if (settings.time_zone != "UTC") op += " in " + settings.time_zone;
  return op;
}

std::string argument_list(const Exprs& args) {
  std::string list = "(";
  for (size_t i = 0; i < args.size(); ++i) list.append(i ? ", " : "").append(args[i]->name);
  return list + ")";
}

std::string quoted_type(const Type& type) { return '"' + sql_name(type) + '"'; }

ExprPtr int_literal(int32_t value) {
  return with_name(literal(type_of(TypeId::Int), Value::of(value)), std::to_string(value));
}

ExprPtr string_literal(Text value) {
  return with_name(literal(type_of(TypeId::String), Value::of(value)), std::string(value));
}

ExprPtr with_nullable(const ExprPtr& expr, bool nullable) {
  if (expr->nullable == nullable) return expr;
  Expr copy = *expr;
  copy.nullable = nullable;
  return make_expr(std::move(copy));
}

ErrorMaker fails_with(ErrorKind kind, std::string condition, std::string message) {
  return [=](const Row&) { return Error(kind, condition, message); };
}

}  // namespace broadhead
