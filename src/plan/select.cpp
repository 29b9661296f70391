#include "plan/select.h"

#include <algorithm>
#include <unordered_set>

#include "plan/expr_traits.h"
#include "plan/extraction.h"
#include "plan/groups.h"
#include "plan/names.h"
#include "plan/time_windows.h"

namespace broadhead {
namespace {

bool is_passed_through(const Output& output) { return is_column(*output.expr, output.column.id()); }

// The expressions of a select that are evaluated after any aggregate.
std::vector<ExprPtr*> upper_expressions(Select& select) {
  std::vector<ExprPtr*> slots;
  for (Output& output : select.outputs) slots.push_back(&output.expr);
  for (Generation& generation : select.generations) slots.push_back(&generation.generator);
  for (ExprPtr& condition : select.having) slots.push_back(&condition);
  return slots;
}

std::vector<ExprPtr*> all_expressions(Select& select) {
  std::vector<ExprPtr*> slots = upper_expressions(select);
  for (ExprPtr& key : select.keys) slots.push_back(&key);
  for (Exprs& set : select.grouping_sets) {
    for (ExprPtr& key : set) slots.push_back(&key);
  }
  return slots;
}

// The columns that the select itself makes.
std::unordered_set<ColumnId> own_columns(const Select& select) {
  std::unordered_set<ColumnId> ids;
  for (const Output& output : select.outputs) {
    if (!is_passed_through(output)) ids.insert(output.column.id());
  }
  for (const Generation& generation : select.generations) {
    for (const Attribute& column : generation.columns) ids.insert(column.id);
  }
  return ids;
}

void check_no_generator(const ExprPtr& expr, const ExprPtr& whole) {
  if (!find_node(expr, is_generator)) return;
  throw analysis_error(
      "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
      "The generator is not supported: nested in expressions " + quoted_expr(whole) + ".");
}

Error not_aggregated(const ExprPtr& column, const Select& select) {
  if (select.keys.empty()) {
    return analysis_error("MISSING_GROUP_BY",
                          "The query does not include a GROUP BY clause, but uses " +
                              quoted_expr(column) +
                              " outside an aggregate. Add GROUP BY or turn it into the window "
                              "functions using OVER clauses.");
  }
  return analysis_error(
      "MISSING_AGGREGATION",
      "The non-aggregating expression " + quoted_expr(column) +
          " is based on columns which are not participating in the GROUP BY clause. Add the "
          "columns or the expression to the GROUP BY, aggregate the expression, or use "
          "\"any_value(" +
          column->name + ")\" if you do not care which of the values within a group is returned.");
}

void check_groupable(const ExprPtr& key) {
  if (!has_part(*key->type, is_variant)) return;
  throw analysis_error("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE",
                       "The expression " + quoted_expr(key) +
                           " cannot be a grouping key, because its type " +
                           quoted_type(*key->type) + " has no order.");
}

// Leaves the select's expressions reading the result.
PlanPtr aggregate(PlanPtr input, Select& select, const Analysis& analysis) {
  const std::unordered_set<ColumnId> own = own_columns(select);
  const std::vector<ExprPtr*> slots = upper_expressions(select);
  GroupByPlanner groups(select.keys, select.grouping_sets, analysis);
  std::ranges::for_each(select.keys, check_groupable);
  for (ExprPtr* slot : slots) *slot = groups.lift(*slot);
  PlanPtr plan = groups.plan(std::move(input));
  for (const ExprPtr* slot : slots) {
    for (const ColumnId id : columns_read(*slot)) {
      if (own.contains(id) || find_attribute(*plan, id)) continue;
      const auto is_it = [&](const Expr& node) { return node.column == id; };
      throw not_aggregated(find_node(*slot, is_it), select);
    }
  }
  for (const ExprPtr& condition : select.having) {
    check_row_wise(condition, "HAVING");
    plan = filter_plan(plan, condition);
  }
  return plan;
}

PlanPtr generate(PlanPtr plan, const Generation& generation) {
  Exprs generator{generation.generator};
  plan = extract_operators(plan, generator);
  return extend_plan(op::Generate{generator[0]}, plan, generation.columns);
}

// Computes the outputs that later ones read ahead of the rest, so that each runs once.
PlanPtr compute_lateral_aliases(PlanPtr plan, Select& select,
                                const std::unordered_set<ColumnId>& aliases) {
  for (Output& output : select.outputs) {
    if (!aliases.contains(output.column.id())) continue;
    const auto generation = std::ranges::find_if(select.generations, [&](const Generation& other) {
      return std::ranges::count(other.columns, output.column.id(), &Attribute::id) > 0;
    });
    if (generation != select.generations.end()) {
      plan = generate(plan, *generation);
      select.generations.erase(generation);
    }
    if (is_passed_through(output)) continue;
    Exprs value{std::exchange(output.expr, output.column.ref)};
    plan = extract_operators(plan, value);
    plan = append_column(plan, value[0], output.column.attribute());
  }
  return plan;
}

// Windows see the rows before any generator, and UDFs those after it.
PlanPtr project(PlanPtr plan, const Select& select) {
  Exprs exprs;
  exprs.reserve(select.outputs.size());
  for (const Output& output : select.outputs) exprs.push_back(output.expr);
  if (std::ranges::any_of(
          exprs, [](const ExprPtr& expr) { return find_node(expr, is_window) != nullptr; })) {
    plan = extract_operators(plan, exprs);
  }
  for (const Generation& generation : select.generations) plan = generate(plan, generation);
  plan = extract_operators(plan, exprs);
  std::vector<Attribute> output;
  output.reserve(exprs.size());
  for (const Output& item : select.outputs) output.push_back(item.column.attribute());
  return make_plan(op::Project{std::move(exprs)}, {plan}, std::move(output));
}

}  // namespace

ExprPtr Select::inline_outputs(const ExprPtr& expr) const {
  Definitions definitions;
  for (const Output& output : outputs) {
    if (is_passed_through(output)) continue;
    definitions[output.column.id()] = substitute(output.expr, definitions);
  }
  return substitute(expr, definitions);
}

Scope Select::scope_above() const {
  NamedColumns results, key_inputs;
  for (const Output& output : outputs) results.push_back(output.column);
  for (const ExprPtr& key : keys) {
    for (const ColumnId id : columns_read(key)) {
      const NamedColumn* column = find_by_id(source->columns, id);
      key_inputs.push_back(column ? *column : *find_by_id(source->hidden, id));
    }
  }
  return {.aggregated = {results, key_inputs}, .relation = *source};
}

Relation build_select(Select select, const Analysis& analysis) {
  const Relation& source = *select.source;
  const std::unordered_set<ColumnId> own = own_columns(select);
  std::unordered_set<ColumnId> lateral;
  Exprs hidden;
  const auto note_reads = [&](const ExprPtr& expr) {
    const auto note = [&](ColumnId id) {
      if (own.contains(id)) lateral.insert(id);
      if (const NamedColumn* column = find_by_id(source.hidden, id)) hidden.push_back(column->ref);
    };
    if (expr->kind == ExprKind::Column) return note(expr->column);
    std::ranges::for_each(columns_read(expr), note);
  };
  std::ranges::for_each(select.keys, note_reads);
  for (const ExprPtr* slot : upper_expressions(select)) {
    note_reads(*slot);
    if (!select.grouped && find_node(*slot, is_aggregation)) {
      select.grouped = true;
    }
  }
  for (const Output& output : select.outputs) check_no_generator(output.expr, output.expr);
  for (const Generation& generation : select.generations) {
    check_no_generator(generation.generator->args[0], generation.generator);
  }

  Relation relation{.plan = expose_columns(source, hidden), .inputs = {select.source}};
  if (select.grouped) relation.aggregation = std::make_shared<const Select>(select);
  relation.plan = expand_time_windows(relation.plan, all_expressions(select), analysis);
  relation.plan = find_sessions(relation.plan, all_expressions(select), select.keys, analysis);
  if (select.grouped) {
    relation.plan = aggregate(relation.plan, select, analysis);
  } else {
    relation.hidden = source.hidden;
    relation.transparent = true;
  }
  relation.plan = project(compute_lateral_aliases(relation.plan, select, lateral), select);
  relation.columns.reserve(select.outputs.size());
  for (Output& output : select.outputs) relation.columns.push_back(std::move(output.column));
  return relation;
}

}  // namespace broadhead
