#include "plan/groups.h"

#include <algorithm>

#include "plan/aggregate_halves.h"
#include "plan/expr_traits.h"
#include "plan/extraction.h"
#include "plan/names.h"

namespace broadhead {
namespace {

constexpr size_t kMaxKeysOfSets = 63;

void check_aggregate_arguments(const Expr& aggregate) {
  for (const ExprPtr& arg : aggregate.args) {
    if (find_node(arg, is_aggregation)) {
      throw analysis_error("NESTED_AGGREGATE_FUNCTION",
                           "It is not allowed to use an aggregate function in the argument of "
                           "another aggregate function. Please use the inner aggregate function "
                           "in a sub-query.");
    }
    check_row_wise(arg, "an aggregate function");
  }
}

void check_key(const ExprPtr& key) {
  if (find_node(key, is_aggregation)) {
    throw analysis_error(
        "GROUP_BY_AGGREGATE",
        "Aggregate functions are not allowed in GROUP BY, but found " + key->name + ".");
  }
  check_row_wise(key, "GROUP BY");
}

bool is_marker(const Expr& expr) { return expr.kind == ExprKind::Aggregate && !expr.aggregate; }

// Groups by all the keys, and changes `aggregate` to read those groups instead of the rows.
PlanPtr finest_groups(PlanPtr input, op::Aggregate& aggregate) {
  op::Aggregate finest;
  std::vector<Attribute> output;
  for (ExprPtr& key : aggregate.keys) {
    finest.keys.push_back(key);
    key = column_ref(output.emplace_back(new_attribute(key)));
  }
  for (ExprPtr& function : aggregate.aggregates) {
    const ExprPtr& state = finest.aggregates.emplace_back(saved_state(function));
    function = from_states(function, column_ref(output.emplace_back(new_attribute(state))));
  }
  return make_plan(std::move(finest), {std::move(input)}, std::move(output));
}

}  // namespace

ExprPtr grouping_marker(const std::string& function, Exprs args) {
  const TypePtr& type = type_of(function == "grouping" ? TypeId::Byte : TypeId::Long);
  Expr marker = *call(function, type, nullptr, std::move(args), Nullable::Never);
  marker.kind = ExprKind::Aggregate;
  return make_expr(std::move(marker));
}

GroupByPlanner::GroupByPlanner(const Exprs& keys, const std::vector<Exprs>& sets,
                               const Analysis& analysis)
    : analysis_(analysis) {
  for (const ExprPtr& key : keys) {
    check_key(key);
    if (find(keys_, key)) continue;
    Attribute& column = keys_.emplace_back(Item{key, new_attribute(key)}).column;
    if (key->kind == ExprKind::Column) column.id = key->column;
    column.nullable |= !sets.empty();
  }
  if (!sets.empty() && keys_.size() > kMaxKeysOfSets) {
    throw analysis_error(
        "GROUPING_SIZE_LIMIT_EXCEEDED",
        "Grouping sets can have at most " + std::to_string(kMaxKeysOfSets) + " keys.");
  }
  for (const Exprs& set : sets) {
    int64_t id = 0;
    for (const Item& key : keys_) id |= bit_of(key);
    for (const ExprPtr& member : set) {
      const Item* key = find(keys_, member);
      if (!key) {
        throw analysis_error("", quoted_expr(member) + " of a grouping set is not a grouping key.");
      }
      id &= ~bit_of(*key);
    }
    set_ids_.push_back(id);
  }
}

ExprPtr GroupByPlanner::lift(const ExprPtr& expr) {
  return rewrite(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == ExprKind::Literal) return node;
    if (const Item* key = find(keys_, node)) return column_ref(key->column);
    if (!is_aggregation(*node)) return nullptr;
    if (is_marker(*node)) return lift_marker(*node);
    if (const Item* known = find(aggregates_, node)) return column_ref(known->column);
    check_aggregate_arguments(*node);
    return column_ref(aggregates_.emplace_back(Item{node, new_attribute(node)}).column);
  });
}

PlanPtr GroupByPlanner::plan(PlanPtr input) const {
  Exprs exprs;
  std::vector<Attribute> output;
  for (const Item& key : keys_) {
    exprs.push_back(key.expr);
    output.push_back(key.column);
  }
  for (const Item& aggregate : aggregates_) exprs.push_back(aggregate.expr);
  input = extract_operators(input, exprs);
  const auto keys_end = exprs.begin() + std::ssize(keys_);
  op::Aggregate operation{{exprs.begin(), keys_end}, {keys_end, exprs.end()}};
  if (set_ids_.size() > 1 && !keys_.empty() && std::ranges::all_of(operation.aggregates, can_halve))
    input = finest_groups(input, operation);
  if (!set_ids_.empty()) input = expand(input, operation, output);
  for (const Item& aggregate : aggregates_) output.push_back(aggregate.column);
  return make_plan(std::move(operation), {input}, std::move(output));
}

const GroupByPlanner::Item* GroupByPlanner::find(const std::vector<Item>& items,
                                                 const ExprPtr& expr) {
  const auto found =
      std::ranges::find_if(items, [&](const Item& item) { return same_expr(*item.expr, *expr); });
  return found == items.end() ? nullptr : &*found;
}

int64_t GroupByPlanner::bit_of(const Item& key) const {
  return int64_t{1} << (&keys_.back() - &key);
}

ExprPtr GroupByPlanner::is_left_out(const Item& key) const {
  const ExprPtr bit = analysis_.constant(TypeId::Long, bit_of(key));
  return analysis_.function("==", {analysis_.function("&", {column_ref(set_id_), bit}), bit});
}

ExprPtr GroupByPlanner::lift_marker(const Expr& marker) const {
  if (set_ids_.empty()) {
    throw analysis_error(
        "UNSUPPORTED_GROUPING_EXPRESSION",
        "grouping()/grouping_id() can only be used with GroupingSets/Cube/Rollup.");
  }
  if (marker.op == "grouping") {
    if (const Item* key = marker.args.size() == 1 ? find(keys_, marker.args[0]) : nullptr) {
      return analysis_.coerce(is_left_out(*key), marker.type);
    }
    throw analysis_error("GROUPING_COLUMN_MISMATCH",
                         "The argument of " + marker.name + " must be one grouping column.");
  }
  const auto is_key = [](const ExprPtr& arg, const Item& key) {
    return same_expr(*arg, *key.expr);
  };
  if (marker.args.empty() || std::ranges::equal(marker.args, keys_, is_key))
    return column_ref(set_id_);
  throw analysis_error("GROUPING_ID_COLUMN_MISMATCH",
                       "The arguments of " + marker.name + " must be the grouping columns.");
}

// Copies each row for each set. Keys and arguments are computed first, so that they run once.
PlanPtr GroupByPlanner::expand(PlanPtr input, op::Aggregate& aggregate,
                               std::vector<Attribute>& key_columns) const {
  op::Project project;
  std::vector<Attribute> computed;
  const auto compute = [&](const ExprPtr& expr) {
    if (expr->kind == ExprKind::Literal) return expr;
    project.exprs.push_back(expr);
    return column_ref(computed.emplace_back(new_attribute(expr)));
  };
  for (size_t i = 0; i < keys_.size(); ++i) {
    ExprPtr& key = aggregate.keys[i];
    key = case_when({is_left_out(keys_[i]), null_literal(key->type), compute(key)});
  }
  for (ExprPtr& function : aggregate.aggregates) {
    Exprs args = function->args;
    std::ranges::transform(args, args.begin(), compute);
    function = with_args(function, std::move(args));
  }
  Exprs ids;
  for (const int64_t id : set_ids_) ids.push_back(analysis_.constant(TypeId::Long, id));
  // The position keeps apart a set that is listed twice.
  const Attribute generated[] = {{new_column_id(), "set", type_of(TypeId::Int), false}, set_id_};
  for (const Attribute& column : generated) {
    aggregate.keys.push_back(column_ref(column));
    key_columns.push_back(column);
  }
  return extend_plan(
      op::Generate{analysis_.function("posexplode", {analysis_.function("array", ids)})},
      make_plan(std::move(project), {input}, std::move(computed)), generated);
}

}  // namespace broadhead
