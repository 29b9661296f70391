#include "plan/resolver.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "expr/functions.h"
#include "expr/functions/coercion.h"
#include "plan/expr_traits.h"
#include "plan/names.h"
#include "plan/struct_edits.h"
#include "plan/subquery.h"

namespace broadhead {
namespace {

constexpr int64_t kDescending = 2, kNullsFirst = 1, kNullsLast = 2;
constexpr int64_t kLegacyCast = 1, kAnsiCast = 2, kTryCast = 3;

CastMode cast_mode(int64_t eval_mode, const Settings& settings) {
  switch (eval_mode) {
    case kLegacyCast: return CastMode::Legacy;
    case kAnsiCast: return CastMode::Ansi;
    case kTryCast: return CastMode::Try;
    default: return session_cast_mode(settings);
  }
}

std::string single_name(const Message& alias, const ExprPtr& expr) {
  const std::vector<std::string> names = alias["name"].texts();
  if (names.size() == 1) return names[0];
  throw analysis_error("MULTI_ALIAS_WITHOUT_GENERATOR",
                       "Multi part aliasing (" + joined(names) + ") is not supported with " +
                           quoted_expr(expr) + " as it is not a generator function.");
}

}  // namespace

Generation::Generation(ExprPtr call) : generator(std::move(call)) {
  const bool outer = generator->op.ends_with("_outer");
  const auto add = [&](const std::string& name, const TypePtr& type, bool nullable) {
    columns.push_back({new_column_id(), name, type, nullable || outer});
  };
  if (generator->op.starts_with("pos")) add("pos", type_of(TypeId::Int), false);
  const Type& collection = *generator->args[0]->type;
  if (collection.id == TypeId::Map) {
    add("key", collection.fields[0].type, false);
    add("value", collection.fields[1].type, collection.fields[1].nullable);
  } else if (generator->op.starts_with("inline")) {
    for (const Field& field : collection.element()->fields) {
      add(field.name, field.type, field.nullable || collection.fields[0].nullable);
    }
  } else {
    add("col", collection.element(), collection.fields[0].nullable);
  }
}

ExprPtr Resolver::resolve(const Message& expression) {
  if (++depth_ > kMaxExprDepth) {
    throw analysis_error(
        "EXPRESSION_TOO_DEEP",
        "An expression is nested more than " + std::to_string(kMaxExprDepth) + " levels deep.");
  }
  const auto& [kind, content] = expression.choice();
  ExprPtr expr = kind == "unresolved_function" || kind == "call_function"
                     ? resolve_any_call(content)
                     : resolve_kind(kind, content);
  --depth_;
  return expr;
}

// A few functions need the plan or the catalog.
ExprPtr Resolver::resolve_any_call(const Message& call) {
  // Its argument only says whether Spark should cache the rows.
  if (call["function_name"].text() == "distributed_sequence_id") return row_index(analysis_);
  if (call["arguments"].list().empty()) {
    const std::string name = fold_case(call["function_name"].text());
    if (name == "input_file_name") return input_file_name(scope_);
    if (name == "current_catalog") return with_name(string_literal("spark_catalog"), name + "()");
    if (name == "current_database" || name == "current_schema") {
      return with_name(string_literal(analysis_.catalog.current_database()), "current_schema()");
    }
  }
  return resolve_call(call);
}

ExprPtr Resolver::resolve_kind(const std::string& kind, const Message& content) {
  if (kind == "unresolved_attribute") return resolve_column(content);
  if (kind == "literal") return resolve_literal(content, analysis_);
  if (kind == "cast") return resolve_cast(content);
  if (kind == "common_inline_user_defined_function") {
    return resolve_udf(content, content["python_udf"].handle<PythonFunctionPtr>());
  }
  if (kind == "window") return resolve_window(content);
  if (kind == "subquery_expression") return resolve_subquery(content);
  if (kind == "update_fields") return resolve_field_update(content);
  if (kind == "sort_order") return resolve(content["child"]);
  if (kind == "alias") {
    const ExprPtr expr = resolve(content["expr"]);
    return with_name(expr, expr->name + " AS " + single_name(content, expr));
  }
  if (kind == "unresolved_extract_value") {
    const ExprPtr value = resolve(content["child"]);
    return extract_value(value, resolve(content["extraction"]), analysis_.settings);
  }
  if (kind == "unresolved_named_lambda_variable") {
    const std::vector<std::string> path = content["name_parts"].texts();
    if (ExprPtr variable = resolve_variable(path)) return variable;
    return resolve_identifier(quoted_name(path), scope_, analysis_).expr;
  }
  if (kind == "unresolved_star" || kind == "unresolved_regex") {
    throw analysis_error("INVALID_USAGE_OF_STAR_OR_REGEX",
                         "Invalid usage of '*' or a regular expression where one value is needed.");
  }
  throw unsupported("the expression " + quoted_name(kind));
}

ExprPtr Resolver::resolve_variable(const std::vector<std::string>& path) const {
  for (const Variable& variable : std::views::reverse(variables_)) {
    if (analysis_.same_name(variable.name, path[0])) {
      return extract_fields(variable.ref, std::span(path).subspan(1), analysis_);
    }
  }
  return nullptr;
}

ExprPtr Resolver::resolve_column(const Message& attribute) const {
  if (!variables_.empty() && !attribute.has("plan_id")) {
    ExprPtr variable = resolve_variable(name_parts(attribute["unparsed_identifier"].text()));
    if (variable) return variable;
  }
  const ExprPtr outer = resolve_outer(attribute);
  return outer ? outer : resolve_attribute(attribute, scope_, analysis_).expr;
}

ExprPtr Resolver::resolve_outer(const Message& attribute) const {
  const bool is_variable = attribute.has("session_variable");
  if (!analysis_.enclosing && !is_variable) return nullptr;
  if (try_resolve_attribute(attribute, scope_, analysis_)) return nullptr;
  const ExprPtr outer = analysis_.enclosing ? analysis_.enclosing->find(attribute) : nullptr;
  if (outer || !is_variable) return outer;
  return with_name(resolve_literal(attribute["session_variable"]["literal"], analysis_),
                   "variablereference()");
}

ExprPtr Resolver::resolve_cast(const Message& message) {
  const ExprPtr value = resolve(message["expr"]);
  const TypePtr& type = message["type"].handle<TypePtr>();
  const CastMode mode = cast_mode(message["eval_mode"].integer(), analysis_.settings);
  const ExprPtr converted = cast(value, type, mode, analysis_.settings);
  if (type->is_nested() && !is_variant(*type)) return converted;
  return with_name(converted, (mode == CastMode::Try ? "TRY_CAST(" : "CAST(") + value->name +
                                  " AS " + sql_name(*type) + ")");
}

ExprPtr Resolver::resolve_field_update(const Message& update) {
  const ExprPtr parent = resolve(update["struct_expression"]);
  const ExprPtr value =
      update.has("value_expression") ? resolve(update["value_expression"]) : nullptr;
  return update_field(parent, name_parts(update["field_name"].text()), value, analysis_);
}

ExprPtr Resolver::resolve_condition(const Message& expression) {
  const ExprPtr condition = resolve(expression);
  if (condition->type->id != TypeId::Boolean && condition->type->id != TypeId::Null) {
    throw type_mismatch("FILTER_NOT_BOOLEAN", condition->name,
                        "Filter expression " + quoted_expr(condition) + " of type " +
                            quoted_type(*condition->type) + " is not a boolean.");
  }
  return analysis_.coerce(condition, type_of(TypeId::Boolean));
}

SortKey Resolver::resolve_sort_key(const Message& order) {
  return sort_key(resolve(order["child"]), order);
}

Outputs Resolver::resolve_item(const Message& expression) {
  const auto& [kind, content] = expression.choice();
  if (kind == "unresolved_star") return expand_star(content, scope_, analysis_);
  if (kind == "unresolved_regex") return expand_regex(content, scope_, analysis_);
  if (kind == "alias") return resolve_alias(content);
  if (kind == "unresolved_attribute") {
    if (const ExprPtr outer = resolve_outer(content)) {
      return {{outer, new_named_column(outer, *own_name(expression))}};
    }
    const auto [column, expr] = resolve_attribute(content, scope_, analysis_);
    if (expr == column.ref) return {{expr, column}};
    return {{expr, new_named_column(expr, *own_name(expression))}};
  }
  const ExprPtr expr = resolve(expression);
  if (is_generator(*expr)) return generate(expr, {});
  return {{expr, new_named_column(expr, name_under_casts(expression).value_or(expr->name))}};
}

Outputs Resolver::resolve_items(const Message& expressions) {
  Outputs outputs;
  for (const Message& expression : expressions.list()) {
    std::ranges::move(resolve_item(expression), std::back_inserter(outputs));
  }
  return outputs;
}

// A cast keeps the name of a column or an alias, but not that of a field.
std::optional<std::string> Resolver::name_under_casts(const Message& expression) const {
  const Message* inner = &expression;
  while (inner->has("cast")) inner = &(*inner)["cast"]["expr"];
  const bool is_field = inner->has("unresolved_attribute") &&
                        resolve_column((*inner)["unresolved_attribute"])->kind != ExprKind::Column;
  return is_field ? std::nullopt : own_name(*inner);
}

Outputs Resolver::resolve_alias(const Message& alias) {
  const Message* value = &alias["expr"];
  while (value->has("alias")) value = &(*value)["alias"]["expr"];
  const ExprPtr expr = resolve(*value);
  if (is_generator(*expr)) return generate(expr, alias["name"].texts());
  NamedColumn column = new_named_column(expr, single_name(alias, expr));
  if (alias.has("metadata")) {
    if (alias["metadata"].text() != "{}") column.metadata = alias["metadata"].text();
  } else if (expr->kind == ExprKind::Column) {
    const NamedColumn* source = find_by_id(scope_.relation.columns, expr->column);
    if (source) column.metadata = source->metadata;
  }
  scope_.aliases.push_back(column);
  return {{expr, std::move(column)}};
}

Outputs Resolver::generate(const ExprPtr& generator, const std::vector<std::string>& names) {
  std::vector<Attribute>& columns = generations_.emplace_back(generator).columns;
  if (!names.empty() && names.size() != columns.size()) {
    throw analysis_error("UDTF_ALIAS_NUMBER_MISMATCH",
                         "The number of aliases supplied in the AS clause does not match the "
                         "number of columns output by the UDTF. Expected " +
                             std::to_string(columns.size()) + " aliases, but got " +
                             joined(names, ",") + ".");
  }
  NamedColumns named;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!names.empty()) columns[i].name = names[i];
    named.push_back({column_ref(columns[i])});
    if (!names.empty()) scope_.aliases.push_back(named.back());
  }
  return passed_through(named);
}

std::optional<std::string> own_name(const Message& expression) {
  const auto& [kind, content] = expression.choice();
  if (kind == "alias") return content["name"].list().at(0).text();
  if (kind != "unresolved_attribute") return std::nullopt;
  return name_parts(content["unparsed_identifier"].text()).back();
}

size_t ordinal_index(const Message& expression, size_t output_count, const std::string& clause) {
  const int64_t position = expression["ordinal"].integer();
  if (position >= 1 && std::cmp_less_equal(position, output_count)) return position - 1;
  throw analysis_error(clause + "_BY_POS_OUT_OF_RANGE",
                       clause + " BY position " + std::to_string(position) +
                           " is not in select list (valid range is [1, " +
                           std::to_string(output_count) + "]).");
}

SortKey sort_key(ExprPtr expr, const Message& order) {
  const bool ascending = order["direction"].integer() != kDescending;
  const int64_t nulls = order["null_ordering"].integer();
  SortKey key{std::move(expr), ascending,
              nulls == kNullsFirst || (nulls != kNullsLast && ascending)};
  if (!is_orderable(*key.expr->type)) {
    throw type_mismatch(
        "INVALID_ORDERING_TYPE", sort_key_sql(key),
        "The `sortorder` does not support ordering on type " + quoted_type(*key.expr->type) + ".");
  }
  return key;
}

std::string sort_key_sql(const SortKey& key) {
  return key.expr->name + (key.ascending ? " ASC" : " DESC") +
         (key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

}  // namespace broadhead
