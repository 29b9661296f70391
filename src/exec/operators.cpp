#include "exec/operators.h"

#include <algorithm>

#include "exec/python/operators.h"
#include "exec/query_meter.h"

namespace broadhead {
namespace {

struct Builder {
  const Plan& plan;

  OperatorPtr input() const { return build_operator(*plan.inputs[0]); }
  std::vector<OperatorPtr> inputs() const {
    std::vector<OperatorPtr> built;
    for (const PlanPtr& child : plan.inputs) built.push_back(build_operator(*child));
    return built;
  }

  OperatorPtr operator()(const op::Scan&) const { return make_scan(plan); }
  OperatorPtr operator()(const op::Range&) const { return make_range(plan); }
  OperatorPtr operator()(const op::Local&) const { return make_local(plan); }
  OperatorPtr operator()(const op::Cached&) const { return make_cached(plan); }
  OperatorPtr operator()(const op::Project& project) const {
    return make_project(project.exprs, *plan.inputs[0], input());
  }
  OperatorPtr operator()(const op::Filter&) const { return make_filter(plan, input()); }
  OperatorPtr operator()(const op::Aggregate& aggregate) const {
    const bool calls_python = std::ranges::any_of(
        aggregate.aggregates, [](const ExprPtr& expr) { return expr->kind == ExprKind::Udf; });
    return calls_python ? make_udf_aggregate(plan, input()) : make_aggregate(plan, input());
  }
  OperatorPtr operator()(const op::Sort&) const { return make_sort(plan, input()); }
  OperatorPtr operator()(const op::Limit&) const { return make_limit(plan, input()); }
  OperatorPtr operator()(const op::Tail&) const { return make_tail(plan, input()); }
  OperatorPtr operator()(const op::Join&) const {
    std::vector<OperatorPtr> sides = inputs();
    return make_join(plan, std::move(sides[0]), std::move(sides[1]));
  }
  OperatorPtr operator()(const op::Union&) const { return make_union(inputs()); }
  OperatorPtr operator()(const op::Window&) const { return make_window(plan, input()); }
  OperatorPtr operator()(const op::Generate&) const { return make_generate(plan, input()); }
  OperatorPtr operator()(const op::Repartition&) const { return make_repartition(plan, input()); }
  OperatorPtr operator()(const op::EvalBatchUdfs&) const {
    return make_eval_batch_udfs(plan, input());
  }
  OperatorPtr operator()(const op::MapPartitions&) const {
    return make_map_partitions(plan, input());
  }
  OperatorPtr operator()(const op::MapGroups&) const { return make_map_groups(plan, inputs()); }
};

}  // namespace

OperatorPtr build_operator(const Plan& plan) {
  return make_metered(plan, [](const Plan& node) { return std::visit(Builder{node}, node.op); });
}

WidenedInput widen(const Exprs& exprs, const Plan& input_plan, OperatorPtr input) {
  Exprs columns;
  for (const Attribute& column : input_plan.output) {
    columns.push_back(column_ref(column.id, column.name, column.type, column.nullable));
  }
  WidenedInput result{std::move(input), {}, {}};
  for (const ExprPtr& expr : exprs) result.positions.push_back(find_or_append(columns, expr));
  for (const ExprPtr& column : columns) result.types.push_back(column->type);
  if (columns.size() > input_plan.output.size()) {
    result.source = make_project(columns, input_plan, std::move(result.source));
  }
  return result;
}

int find_or_append(Exprs& exprs, const ExprPtr& expr) {
  const auto found =
      std::ranges::find_if(exprs, [&](const ExprPtr& other) { return same_expr(*other, *expr); });
  if (found != exprs.end()) return static_cast<int>(found - exprs.begin());
  exprs.push_back(expr);
  return static_cast<int>(exprs.size()) - 1;
}

}  // namespace broadhead
