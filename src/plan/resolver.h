#pragma once

#include <string>
#include <vector>

#include "plan/scope.h"

namespace broadhead {

// A generator in a select list, and the columns that it makes.
struct Generation {
  explicit Generation(ExprPtr call);

  ExprPtr generator;
  std::vector<Attribute> columns;
};

// Resolves Expression messages in one scope.
class Resolver {
 public:
  Resolver(Scope scope, Analysis& analysis) : scope_(std::move(scope)), analysis_(analysis) {}

  ExprPtr resolve(const Message& expression);
  // A boolean, for a filter.
  ExprPtr resolve_condition(const Message& expression);
  // Of a SortOrder message.
  SortKey resolve_sort_key(const Message& order);

  // The columns that one item of a select list makes. Later items see its alias.
  Outputs resolve_item(const Message& expression);
  Outputs resolve_items(const Message& expressions);
  // The same for an Alias message.
  Outputs resolve_alias(const Message& alias);
  // The generators that those items had.
  const std::vector<Generation>& generations() const { return generations_; }
  // From now on, aggregates see only the rows that meet the condition.
  void aggregate_only_where(ExprPtr condition) { aggregate_filter_ = std::move(condition); }

 private:
  struct Variable {
    std::string name;
    ExprPtr ref;
  };

  ExprPtr resolve_any_call(const Message& call);
  ExprPtr resolve_kind(const std::string& kind, const Message& content);
  ExprPtr resolve_variable(const std::vector<std::string>& path) const;
  ExprPtr resolve_column(const Message& attribute) const;
  // Null unless the name means a column of an enclosing query, or else a session variable.
  ExprPtr resolve_outer(const Message& attribute) const;
  ExprPtr resolve_cast(const Message& cast);
  ExprPtr resolve_field_update(const Message& update);
  std::optional<std::string> name_under_casts(const Message& expression) const;
  Outputs generate(const ExprPtr& generator, const std::vector<std::string>& names);

  // function_calls.cpp
  Exprs resolve_arguments(const Message& call);
  ExprPtr resolve_call(const Message& call);
  ExprPtr resolve_aggregate_call(const std::string& name, const Message& call);
  ExprPtr resolve_struct(const Message& call);
  ExprPtr resolve_udf(const Message& call, PythonFunctionPtr function);

  // subquery_expressions.cpp
  ExprPtr resolve_subquery(const Message& subquery);

  // lambdas.cpp
  ExprPtr resolve_higher_order(const std::string& name, const Message& call);

  // windows.cpp
  ExprPtr resolve_window(const Message& window);
  WindowSpec resolve_window_spec(const Message& window);

  // While it lives, names mean the columns below the aggregate.
  class InsideAggregate;

  Scope scope_;
  Analysis& analysis_;
  std::vector<Variable> variables_;
  std::vector<Generation> generations_;
  ExprPtr aggregate_filter_;
  const Message* window_function_ = nullptr;
  int depth_ = 0;
};

// The name of an alias, or the last part of an attribute's. Nothing for any other expression.
std::optional<std::string> own_name(const Message& expression);

// The output that an ordinal stands for in a GROUP or ORDER BY `clause`, from 0.
size_t ordinal_index(const Message& expression, size_t output_count, const std::string& clause);

// The number of rows before this one, in the order that they have.
ExprPtr row_index(const Analysis& analysis);

// A SortOrder message's direction, for an expression that is already resolved.
SortKey sort_key(ExprPtr expr, const Message& order);
// As in `a ASC NULLS FIRST`.
std::string sort_key_sql(const SortKey& key);

}  // namespace broadhead
