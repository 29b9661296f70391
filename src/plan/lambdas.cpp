// The higher-order functions. Most are `transform`, and then a function of its result.

#include <algorithm>
#include <map>

#include "expr/functions/nested.h"
#include "expr/lambda_loops.h"
#include "plan/expr_traits.h"
#include "plan/function_names.h"
#include "plan/names.h"
#include "plan/resolver.h"

namespace broadhead {
namespace {

constexpr const char* kVariableName = "namedlambdavariable()";

ExprPtr new_variable(const TypePtr& type, bool nullable) {
  return column_ref(new_column_id(), kVariableName, type, nullable);
}

struct HigherOrderCall {
  FunctionCall call;  // with the arguments before the first lambda
  int lambda_count;
  // Resolves the next lambda, whose parameters stand for at least `least` of these values.
  std::function<ExprPtr(const Exprs& values, size_t least)> next_lambda;

  ExprPtr collection(int index, TypeId id) {
    if (call.is(index, TypeId::Null) && id == TypeId::Array) {
      call.cast_to(index, array_type(type_of(TypeId::Null)));
    }
    call.require(index, call.is(index, id), id == TypeId::Array ? "\"ARRAY\"" : "\"MAP\"");
    return call.args[index];
  }

  // The body joins the arguments, for messages and for the name.
  ExprPtr lambda(const Exprs& values, size_t least, const TypePtr& result = nullptr) {
    const ExprPtr named = call.args.emplace_back(next_lambda(values, least));
    const bool is_null = named->type->id == TypeId::Null;
    if (!result) return named;
    call.require(call.size() - 1, is_null || same_type(*named->type, *result),
                 quoted_type(*result));
    return is_null ? null_literal(result) : named;
  }
};

// An array, and the variables of a lambda that visits its elements.
struct Elements {
  explicit Elements(ExprPtr source) : array(std::move(source)), element(element_variable(*array)) {}

  ExprPtr map(const ExprPtr& value) const {
    return transform(array, element->column, position->column, value);
  }
  ExprPtr where(const ExprPtr& condition) const { return keep_elements(array, map(condition)); }
  Exprs fields() const {
    Exprs all;
    for (int i = 0; i < std::ssize(element->type->fields); ++i) {
      all.push_back(struct_field(element, i));
    }
    return all;
  }

  ExprPtr array, element, position = new_variable(type_of(TypeId::Int), false);
};

ExprPtr map_elements(HigherOrderCall& site) {
  const Elements all(site.collection(0, TypeId::Array));
  return all.map(site.lambda({all.element, all.position}, 1));
}

ExprPtr filter_elements(HigherOrderCall& site) {
  const Elements all(site.collection(0, TypeId::Array));
  return all.where(site.lambda({all.element, all.position}, 1, type_of(TypeId::Boolean)));
}

// Whether the condition is `kWanted` for some element; negated if that is false.
template <bool kWanted>
ExprPtr search_elements(HigherOrderCall& site) {
  const Elements all(site.collection(0, TypeId::Array));
  const TypePtr& boolean = type_of(TypeId::Boolean);
  const ExprPtr found = site.call.invoke(
      "array_contains",
      {all.map(site.lambda({all.element}, 1, boolean)), literal(boolean, Value::of(kWanted))});
  return kWanted ? found : site.call.invoke("not", {found});
}

ExprPtr zip_arrays(HigherOrderCall& site) {
  const Elements pairs(site.call.invoke(
      "arrays_zip", {site.collection(0, TypeId::Array), site.collection(1, TypeId::Array)}));
  return pairs.map(site.lambda(pairs.fields(), 2));
}

TypePtr with_nulls_allowed(const TypePtr& type) {
  Type copy = *type;
  for (Field& field : copy.fields) {
    field.type = with_nulls_allowed(field.type);
    field.nullable = copy.id != TypeId::Map || &field != copy.fields.data();
  }
  return std::make_shared<const Type>(std::move(copy));
}

bool same_structure(const Type& left, const Type& right) {
  if (!left.is_nested()) return same_type(left, right);
  return left.id == right.id &&
         std::ranges::equal(left.fields, right.fields, [](const Field& a, const Field& b) {
           return same_structure(*a.type, *b.type);
         });
}

ExprPtr aggregate_elements(HigherOrderCall& site) {
  FunctionCall& call = site.call;
  const Elements all(site.collection(0, TypeId::Array));
  const ExprPtr initial = call.args[1];
  const ExprPtr state = new_variable(with_nulls_allowed(initial->type), true);
  const ExprPtr next = site.lambda({state, all.element}, 2);
  call.require(2, same_structure(*next->type, *state->type), quoted_type(*state->type));
  Expr fold = *fold_elements(all.array, initial, all.element->column, state->column, next);
  fold.type = state->type;
  const ExprPtr last = make_expr(std::move(fold));
  if (site.lambda_count == 1) {
    call.args.push_back(with_name(
        state, std::string("lambdafunction(") + kVariableName + ", " + kVariableName + ")"));
    return last;
  }
  const ExprPtr result = site.lambda({last}, 1);
  if (!all.array->nullable) return result;
  return case_when({call.invoke("isnotnull", {all.array}), result});
}

ExprPtr sort_with_comparator(HigherOrderCall& site) {
  const ExprPtr array = site.collection(0, TypeId::Array);
  const ExprPtr left = element_variable(*array), right = element_variable(*array);
  const ExprPtr order = site.lambda({left, right}, 2);
  if (order->type->id != TypeId::Int) {
    throw site.call.mismatch(
        "UNEXPECTED_RETURN_TYPE",
        "The `lambdafunction` requires return \"INT\" type, but the actual is " +
            quoted_type(*order->type) + " type.");
  }
  return sort_elements(array, left->column, right->column, order);
}

Elements entries_of(HigherOrderCall& site) {
  return Elements(site.call.invoke("map_entries", {site.collection(0, TypeId::Map)}));
}

ExprPtr make_entry(ExprPtr key, ExprPtr value) {
  return make_struct({"key", "value"}, {std::move(key), std::move(value)});
}

ExprPtr filter_entries(HigherOrderCall& site) {
  const Elements all = entries_of(site);
  return map_of_entries(all.where(site.lambda(all.fields(), 2, type_of(TypeId::Boolean))));
}

ExprPtr transform_keys(HigherOrderCall& site) {
  const Elements all = entries_of(site);
  const Exprs entry = all.fields();
  return with_checked_keys(map_of_entries(all.map(make_entry(site.lambda(entry, 2), entry[1]))),
                           site.call.settings);
}

ExprPtr transform_values(HigherOrderCall& site) {
  const Elements all = entries_of(site);
  const Exprs entry = all.fields();
  return map_of_entries(all.map(make_entry(entry[0], site.lambda(entry, 2))));
}

ExprPtr zip_map_values(HigherOrderCall& site) {
  for (const int i : {0, 1}) site.collection(i, TypeId::Map);
  const Elements all(zip_maps(site.call));
  const Exprs entry = all.fields();
  return map_of_entries(all.map(make_entry(entry[0], site.lambda(entry, 3))));
}

struct HigherOrderFunction {
  ExprPtr (*build)(HigherOrderCall&);
  int values = 1, most_lambdas = 1;
};

const std::map<std::string_view, HigherOrderFunction> kFunctions = {
    {"transform", {map_elements}},
    {"filter", {filter_elements}},
    {"exists", {search_elements<true>}},
    {"forall", {search_elements<false>}},
    {"zip_with", {zip_arrays, 2}},
    {"aggregate", {aggregate_elements, 2, 2}},
    {"reduce", {aggregate_elements, 2, 2}},
    {"array_sort", {sort_with_comparator}},
    {"map_filter", {filter_entries}},
    {"transform_keys", {transform_keys}},
    {"transform_values", {transform_values}},
    {"map_zip_with", {zip_map_values, 2}},
};

Error invalid_call(const char* subclass, const std::string& detail) {
  return analysis_error(std::string("INVALID_LAMBDA_FUNCTION_CALL.") + subclass,
                        "Invalid lambda function call. " + detail);
}

}  // namespace

std::vector<std::string> higher_order_function_names() {
  std::vector<std::string> names;
  for (const auto& entry : kFunctions) names.emplace_back(entry.first);
  return names;
}

ExprPtr Resolver::resolve_higher_order(const std::string& name, const Message& call) {
  const auto found = kFunctions.find(name);
  if (found == kFunctions.end()) {
    throw invalid_call("NON_HIGHER_ORDER_FUNCTION",
                       quoted_name(name) + " is not a higher-order function.");
  }
  const HigherOrderFunction& function = found->second;
  const Message::List& args = call["arguments"].list();
  const int lambda_count = static_cast<int>(args.size()) - function.values;
  bool fits = lambda_count >= 1 && lambda_count <= function.most_lambdas;
  for (int i = 0; i < std::ssize(args); ++i) {
    fits = fits && args[i].has("lambda_function") == (i >= function.values);
  }
  if (!fits) {
    throw analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                         quoted_name(name) + " takes " + std::to_string(function.values) +
                             " value(s), and then a lambda function.");
  }

  const auto next_lambda = [&, next = function.values](const Exprs& values, size_t least) mutable {
    const Message& definition = args[next++]["lambda_function"];
    const Message::List& parameters = definition["arguments"].list();
    if (parameters.size() < least || parameters.size() > values.size()) {
      throw invalid_call("NUM_ARGS_MISMATCH", quoted_name(name) + " expects a function of " +
                                                  std::to_string(least) + " arguments, but got " +
                                                  std::to_string(parameters.size()) + ".");
    }
    std::string variables;
    for (size_t i = 0; i < parameters.size(); ++i) {
      variables_.push_back(
          {parameters[i]["name_parts"].list().at(0).text(), with_name(values[i], kVariableName)});
      variables.append(", ") += kVariableName;
    }
    const ExprPtr body = resolve(definition["function"]);
    variables_.resize(variables_.size() - parameters.size());
    // The finish of a fold reads the fold itself, and so what is outside the lambda.
    const ExprPtr udf = values[0]->op == kFold ? nullptr : find_node(body, is_batch_udf);
    if (udf) {
      throw analysis_error("UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF",
                           "The feature is not supported: Lambda function with Python UDF " +
                               quoted_expr(udf) + " in a higher order function.");
    }
    return with_name(body, "lambdafunction(" + body->name + variables + ")");
  };
  HigherOrderCall site{{name, {}, analysis_.settings}, lambda_count, next_lambda};
  for (int i = 0; i < function.values; ++i) site.call.args.push_back(resolve(args[i]));
  const ExprPtr result = function.build(site);
  return with_name(result, site.call.text());
}

}  // namespace broadhead
