#include <algorithm>
#include <utility>

#include "expr/aggregate.h"
#include "expr/functions.h"
#include "expr/functions/nested.h"
#include "expr/udf.h"
#include "plan/expr_traits.h"
#include "plan/groups.h"
#include "plan/names.h"
#include "plan/resolver.h"

namespace broadhead {
namespace {

bool counts_rows(const std::string& name, const Message& call) {
  const Message::List& args = call["arguments"].list();
  return name == "count" && !call["is_distinct"].boolean() && args.size() == 1 &&
         args[0].has("unresolved_star") &&
         !args[0]["unresolved_star"]["unparsed_target"].text().ends_with(".*");
}

bool has_aggregate_syntax(const Message& call) {
  return call["is_distinct"].boolean() || call.has("filter") || call["ignore_nulls"].boolean();
}

// Whether a null argument counts as a value, so that it cannot stand for a row that is left out.
bool keeps_nulls(const std::string& name) {
  return name.starts_with("first") || name.starts_with("last") || name == "any_value";
}

ExprPtr with_filter_name(const ExprPtr& aggregate, const std::string& name, const Expr& filter) {
  return with_name(aggregate, name + " FILTER (WHERE " + filter.name + ")");
}

std::optional<std::string> field_name(const Message& expression, const ExprPtr& value) {
  const Message& key = expression["unresolved_extract_value"]["extraction"]["literal"];
  if (key.has("string") && value->name.ends_with("." + key["string"].text())) {
    return key["string"].text();
  }
  const Message& variable = expression["unresolved_named_lambda_variable"];
  if (variable.has("name_parts")) return variable["name_parts"].list().back().text();
  return own_name(expression);
}

void check_keyword(const std::string& function, const std::vector<std::string>& earlier,
                   const Message& argument) {
  const Message& named = argument["named_argument_expression"];
  if (!named.has("key") && !earlier.empty()) {
    throw analysis_error("UNEXPECTED_POSITIONAL_ARGUMENT",
                         "Cannot invoke routine " + quoted_name(function) +
                             " because it contains positional argument(s) following the named "
                             "argument assigned to " +
                             quoted_name(earlier.back()) + ".");
  }
  if (std::ranges::find(earlier, named["key"].text()) != earlier.end()) {
    throw analysis_error("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE",
                         "Call to routine " + quoted_name(function) +
                             " is invalid because it includes multiple argument assignments to "
                             "the same parameter name " +
                             quoted_name(named["key"].text()) + ".");
  }
}

ExprPtr reuse_equal_call(const ExprPtr& call, Exprs& earlier_calls) {
  if (!call->deterministic) return call;
  const auto same = [](const ExprPtr& one, const ExprPtr& other) {
    return same_expr(*one, *other);
  };
  for (const ExprPtr& earlier : earlier_calls) {
    if (earlier->op == call->op && same_type(*earlier->type, *call->type) &&
        std::ranges::equal(earlier->args, call->args, same)) {
      return with_name(earlier, call->name);
    }
  }
  return earlier_calls.emplace_back(call);
}

}  // namespace

class Resolver::InsideAggregate {
 public:
  // A window's function runs after the aggregate, so its arguments are not inside.
  InsideAggregate(Resolver& resolver, const Message& call, bool aggregates)
      : scope_(resolver.scope_), inside_(aggregates && &call != resolver.window_function_) {
    swap();
  }
  ~InsideAggregate() { swap(); }

 private:
  void swap() {
    if (!inside_) return;
    std::swap(scope_.aggregated, aggregated_);
    std::swap(scope_.aliases, aliases_);
  }

  Scope& scope_;
  bool inside_;
  std::vector<NamedColumns> aggregated_;
  NamedColumns aliases_;
};

Exprs Resolver::resolve_arguments(const Message& call) {
  Exprs args;
  for (const Message& argument : call["arguments"].list()) {
    if (argument.has("unresolved_star")) {
      for (const Output& output : resolve_item(argument)) args.push_back(output.expr);
    } else {
      args.push_back(resolve(argument));
    }
  }
  return args;
}

ExprPtr Resolver::resolve_call(const Message& call) {
  const std::string name = fold_case(call["function_name"].text());
  if (PythonFunctionPtr registered = analysis_.catalog.find_function(name)) {
    return resolve_udf(call, std::move(registered));
  }
  if (is_aggregate(name)) return resolve_aggregate_call(name, call);
  if (is_window_function(name)) {
    throw analysis_error("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
                         "Window function " + quoted_name(name) + " requires an OVER clause.");
  }
  if (has_aggregate_syntax(call)) {
    throw analysis_error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                         "The function " + quoted_name(name) +
                             " does not support DISTINCT, FILTER or IGNORE NULLS.");
  }
  if (name == "==" || name == "<=>") {
    Exprs sides = self_comparison(call["arguments"].list(), scope_, analysis_);
    if (!sides.empty()) return analysis_.function(name, std::move(sides));
  }
  if (name == "struct") return resolve_struct(call);
  if (name == "grouping" || name == "grouping_id") {
    const InsideAggregate inside(*this, call, true);
    return grouping_marker(name, resolve_arguments(call));
  }
  const auto is_lambda = [](const Message& argument) { return argument.has("lambda_function"); };
  if (std::ranges::any_of(call["arguments"].list(), is_lambda))
    return resolve_higher_order(name, call);
  return analysis_.function(name, resolve_arguments(call));
}

ExprPtr Resolver::resolve_aggregate_call(const std::string& name, const Message& call) {
  const InsideAggregate inside(*this, call, true);
  Exprs args = counts_rows(name, call) ? Exprs{int_literal(1)} : resolve_arguments(call);
  const auto is_outer = [](const ExprPtr& arg) {
    return find_node(arg, is_outer_reference) != nullptr;
  };
  const auto is_own = [](const ExprPtr& arg) { return !columns_read(arg).empty(); };
  if (std::ranges::any_of(args, is_outer) && std::ranges::none_of(args, is_own)) {
    throw unsupported("an aggregate of the enclosing query's columns inside a subquery");
  }
  const ExprPtr own_filter = call.has("filter") ? resolve_condition(call["filter"]) : nullptr;
  if (keeps_nulls(name) && (call["ignore_nulls"].boolean() || aggregate_filter_) && !args.empty()) {
    args = {args[0], analysis_.constant(TypeId::Boolean, true)};
  } else if (keeps_nulls(name) && own_filter && args.size() == 1) {
    // Inside a struct, a null value differs from a row that is left out.
    const ExprPtr boxed = case_when({own_filter, make_struct({"value"}, args)});
    const ExprPtr chosen = resolve_aggregate(
        name, {boxed, analysis_.constant(TypeId::Boolean, true)}, false, analysis_.settings);
    return with_filter_name(struct_field(chosen, 0), name + argument_list(args), *own_filter);
  } else if (keeps_nulls(name) && own_filter) {
    throw unsupported("FILTER on the aggregate " + quoted_name(name) + " with two arguments");
  }
  for (const ExprPtr& filter : {own_filter, aggregate_filter_}) {
    if (!filter) continue;
    // Later literals are parameters, such as a percentile.
    for (ExprPtr& arg : args) {
      if (&arg != args.data() && columns_read(arg).empty()) continue;
      arg = with_name(case_when({filter, arg, null_literal(arg->type)}), arg->name);
    }
  }
  const ExprPtr aggregate =
      resolve_aggregate(name, std::move(args), call["is_distinct"].boolean(), analysis_.settings);
  return own_filter ? with_filter_name(aggregate, aggregate->name, *own_filter) : aggregate;
}

ExprPtr Resolver::resolve_struct(const Message& call) {
  std::vector<std::string> names;
  Exprs values;
  for (const Message& argument : call["arguments"].list()) {
    if (argument.has("unresolved_star")) {
      for (const Output& output : resolve_item(argument)) {
        values.push_back(output.expr);
        names.push_back(output.column.name());
      }
    } else {
      values.push_back(resolve(argument));
      names.push_back(
          field_name(argument, values.back()).value_or("col" + std::to_string(values.size())));
    }
  }
  return with_name(make_struct(std::move(names), values), "struct(" + joined_names(values) + ")");
}

ExprPtr Resolver::resolve_udf(const Message& call, PythonFunctionPtr python_function) {
  Expr udf;
  udf.kind = ExprKind::Udf;
  udf.udf = std::make_shared<UdfSite>();
  UdfSite& site = *udf.udf;
  site.function = std::move(python_function);
  const PythonFunction& function = *site.function;
  const std::string& name =
      call.has("function_name") ? call["function_name"].text() : function.name;
  if (!is_row_kind(function.kind) && !is_batch_udf(udf) && !is_aggregation(udf)) {
    throw analysis_error("", "The function " + quoted_name(name) +
                                 " takes whole groups or partitions, and cannot be a column.");
  }
  if (has_aggregate_syntax(call)) {
    throw unsupported("DISTINCT, FILTER or IGNORE NULLS in a call of a Python function");
  }

  if (aggregate_filter_ && is_aggregation(udf)) {
    throw analysis_error("UNSUPPORTED_FEATURE.PANDAS_UDAF_IN_PIVOT",
                         "The feature is not supported: a Python aggregate function in a pivot.");
  }

  const InsideAggregate inside(*this, call, is_aggregation(udf));
  std::vector<std::string> shown;
  for (const Message& argument : call["arguments"].list()) {
    check_keyword(name, site.keywords, argument);
    if (argument.has("unresolved_star")) {
      for (const Output& output : resolve_item(argument)) {
        udf.args.push_back(output.expr);
        shown.push_back(output.expr->name);
      }
    } else if (const Message& named = argument["named_argument_expression"]; named.has("key")) {
      udf.args.push_back(resolve(named["value"]));
      site.keywords.push_back(named["key"].text());
      shown.push_back(site.keywords.back() + " => " + udf.args.back()->name);
    } else {
      udf.args.push_back(resolve(argument));
      shown.push_back(udf.args.back()->name);
    }
  }
  for (const ExprPtr& arg : udf.args) {
    if (arg->kind == ExprKind::Literal && arg->type->id == TypeId::String && !arg->nullable) {
      site.literal_texts.emplace_back(site.arg_types.size(), arg->literal.get(0).as<Text>());
    }
    site.arg_types.push_back(arg->type);
  }
  udf.type = function.result_type;
  if (!is_row_kind(function.kind) &&
      (is_variant(*udf.type) || std::ranges::any_of(site.arg_types, [](const TypePtr& type) {
         return is_variant(*type);
       }))) {
    throw unsupported("a variant as an argument or the result of a pandas or Arrow UDF");
  }
  udf.name = name + "(" + joined(shown) + ")";
  udf.op = function.digest + " " + std::to_string(static_cast<int>(function.kind)) + " " +
           joined(site.keywords);
  return reuse_equal_call(make_expr(std::move(udf)), analysis_.udf_calls);
}

}  // namespace broadhead
