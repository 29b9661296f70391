#include "plan/analyser.h"

#include <algorithm>
#include <map>

#include "expr/functions.h"
#include "expr/projection.h"
#include "plan/added_columns.h"
#include "plan/analysis.h"
#include "plan/names.h"
#include "plan/scope.h"

namespace broadhead {
namespace {

using Analyser = Relation (*)(const Message&, Analysis&);

Analyser analyser_of(const std::string& kind) {
  static const std::map<std::string_view, Analyser> analysers = {
      {"aggregate", analyse_aggregate},
      {"approx_quantile", analyse_approx_quantile},
      {"co_group_map", analyse_co_group_map},
      {"corr", analyse_corr},
      {"cov", analyse_cov},
      {"crosstab", analyse_crosstab},
      {"deduplicate", analyse_deduplicate},
      {"describe", analyse_describe},
      {"display", analyse_display},
      {"drop", analyse_drop},
      {"drop_na", analyse_drop_na},
      {"fill_na", analyse_fill_na},
      {"filter", analyse_filter},
      {"freq_items", analyse_freq_items},
      {"group_map", analyse_group_map},
      {"hint", analyse_hint},
      {"join", analyse_join},
      {"lateral_join", analyse_lateral_join},
      {"limit", analyse_limit},
      {"local_relation", analyse_local_relation},
      {"map_partitions", analyse_map_partitions},
      {"offset", analyse_offset},
      {"project", analyse_project},
      {"range", analyse_range},
      {"read", analyse_read},
      {"repartition", analyse_repartition},
      {"repartition_by_expression", analyse_repartition_by_expression},
      {"replace", analyse_replace},
      {"sample", analyse_sample},
      {"sample_by", analyse_sample_by},
      {"set_op", analyse_set_op},
      {"sort", analyse_sort},
      {"subquery_alias", analyse_subquery_alias},
      {"summary", analyse_summary},
      {"tail", analyse_tail},
      {"to_df", analyse_to_df},
      {"to_schema", analyse_to_schema},
      {"transpose", analyse_transpose},
      {"unpivot", analyse_unpivot},
      {"values", analyse_values},
      {"with_columns", analyse_with_columns},
      {"with_columns_renamed", analyse_with_columns_renamed},
      // A watermark means nothing to a batch job.
      {"with_watermark", analyse_hint},
  };
  const auto found = analysers.find(kind);
  if (found != analysers.end()) return found->second;
  throw unsupported("the DataFrame operation " + quoted_name(kind));
}

}  // namespace

RelationPtr Analysis::relation(const Message& message) { return completed(incomplete(message)); }

RelationPtr Analysis::incomplete(const Message& message) {
  const auto& [kind, content] = message.choice();
  const RelationPtr relation = kind == "handle" ? content.handle<RelationPtr>()
                                                : make_relation(analyser_of(kind)(content, *this));
  if (message["common"].has("plan_id")) {
    catalog.remember(message["common"]["plan_id"].integer(), relation);
  }
  return relation;
}

RelationPtr Analysis::input(const Message& message) {
  return message.has("input") ? relation(message["input"])
                              : make_relation(relation_of(one_row_plan()));
}

ExprPtr Analysis::function(const std::string& name, Exprs args) const {
  if (ExprPtr resolved = resolve_function(name, std::move(args), settings)) return resolved;
  throw analysis_error("UNRESOLVED_ROUTINE",
                       "Cannot resolve routine " + quoted_name(name) +
                           ": it is neither a registered function nor a built-in function that "
                           "Broadhead supports.");
}

ExprPtr Analysis::coerce(const ExprPtr& expr, const TypePtr& type) const {
  if (same_type(*expr->type, *type)) return expr;
  return cast(expr, type, session_cast_mode(settings), settings);
}

ExprPtr Analysis::constant(const TypePtr& type, const Value& value) const {
  return named_literal(type, value, settings);
}

ExprPtr Analysis::evaluate(const ExprPtr& expr) const {
  return constant(expr->type, constant_value(expr, settings).value().get(0));
}

bool Analysis::same_name(const std::string& left, const std::string& right) const {
  return broadhead::same_name(left, right, settings);
}

RelationPtr analyse(const Message& relation, Catalog& catalog, const Settings& settings,
                    const QueryRunner& run) {
  return Analysis(catalog, settings, run).incomplete(relation);
}

const PlanPtr& plan_of(const Relation& relation) { return completed(relation).plan; }

bool has_column(const Relation& relation, const std::string& name) {
  return std::ranges::count(columns_named(relation, {&name, 1}), name, &NamedColumn::name) > 0;
}

RelationPtr with_plan(const Relation& relation, PlanPtr plan) {
  return make_relation({.plan = std::move(plan), .columns = completed(relation).columns});
}

std::vector<int> column_positions(const Relation& relation, const std::vector<std::string>& names,
                                  const Settings& settings) {
  std::vector<int> positions;
  for (const std::string& name : names) {
    const NamedColumn* column = find_by_name(completed(relation).columns, name, settings);
    if (!column) throw unresolved_column(quoted_name(name), qualified_names(relation.columns));
    positions.push_back(static_cast<int>(column - relation.columns.data()));
  }
  return positions;
}

}  // namespace broadhead
