#include <algorithm>

#include "expr/aggregate.h"
#include "expr/functions.h"
#include "plan/decorrelation.h"
#include "plan/extraction.h"
#include "plan/names.h"
#include "plan/resolver.h"
#include "plan/subquery.h"

namespace broadhead {
namespace {

using op::JoinType;

constexpr int64_t kLeftOuter = 3;

// A lone table function needs no join: it runs for each outer row, however alike the rows are.
std::optional<JoinedSubquery> generate_for_each_row(const OuterRows& outer, const Plan& right,
                                                    JoinType type) {
  const auto is_reference = [](const ExprPtr& expr) { return expr->kind == ExprKind::Column; };
  Exprs columns = column_refs(right.output);
  const Plan* node = &right;
  for (; is_one_of<op::Project>(*node); node = node->inputs[0].get()) {
    const Exprs& exprs = std::get<op::Project>(node->op).exprs;
    if (!std::ranges::all_of(exprs, is_reference)) return std::nullopt;
    for (ExprPtr& column : columns)
      column = exprs[find_attribute(*node, column->column) - node->output.data()];
  }
  if (!is_one_of<op::Generate>(*node)) return std::nullopt;
  const auto* source = std::get_if<op::Local>(&node->inputs[0]->op);
  if (!source || !source->columns.empty() || source->batches->size() != 1 ||
      source->batches->front().rows != 1)
    return std::nullopt;

  Expr generator = *bind_outer_references(std::get<op::Generate>(node->op).generator, outer.values);
  std::vector<Attribute> generated = node->output;
  if (type == JoinType::Left && !generator.op.ends_with("_outer")) {
    generator.op += "_outer";
    for (Attribute& column : generated) column.nullable = true;
  }
  for (Attribute& column : generated) column.id = new_column_id();
  JoinedSubquery joined{
      extend_plan(op::Generate{make_expr(std::move(generator))}, outer.plan, generated),
      {},
      nullptr};
  for (size_t k = 0; k < columns.size(); ++k) {
    const Attribute& column =
        generated[find_attribute(*node, columns[k]->column) - node->output.data()];
    joined.columns[right.output[k].id] = with_name(column_ref(column), right.output[k].name);
  }
  return joined;
}

const Subquery& subquery_of(const Expr& call) { return static_cast<const Subquery&>(*call.kernel); }

bool is_exists(const Expr& expr) { return is_subquery(expr) && !subquery_of(expr).value; }

PlanPtr join_exists(PlanPtr plan, const Expr& call, JoinType type) {
  const Subquery& subquery = subquery_of(call);
  Exprs values = call.args;
  plan = extract_operators(std::move(plan), values);
  return join_rows({plan, subquery.references, values}, subquery.plan, type, subquery.settings)
      .plan;
}

}  // namespace

ExprPtr join_subquery(PlanPtr& plan, const Expr& call) {
  const Subquery& subquery = subquery_of(call);
  PlanPtr row = subquery.plan;
  ExprPtr value = subquery.value;
  if (!value) {
    if (call.args.empty()) row = extend_plan(op::Limit{.count = 1}, row);
    const ExprPtr count = resolve_aggregate("count", {int_literal(1)}, false, subquery.settings);
    row = make_plan(op::Aggregate{{}, {count}}, {row}, {new_attribute(count)});
    value = resolve_function(">", {column_ref(row->output[0]), int_literal(0)}, subquery.settings);
  }
  const OuterRows outer(plan, subquery.references, call.args);
  const JoinedSubquery joined = join_aggregate(outer, row, subquery.settings);
  plan = joined.plan;
  return bind_outer_references(substitute(value, joined.columns), outer.values);
}

ExprPtr join_as_filter(PlanPtr& plan, const ExprPtr& conjunct) {
  const bool negated = conjunct->op == "not";
  const ExprPtr& test = negated ? conjunct->args[0] : conjunct;
  const Exprs in = parts_of_in_subquery(*test);
  const Expr& exists = in.empty() ? *test : *in[0];
  if (!is_exists(exists)) return conjunct;
  plan = join_exists(plan, exists, negated ? JoinType::Anti : JoinType::Semi);
  return negated && !in.empty() ? join_as_filter(plan, with_args(conjunct, {in[1]})) : nullptr;
}

Relation analyse_lateral_join(const Message& join, Analysis& analysis) {
  const RelationPtr left = analysis.relation(join["left"]);
  const Scope scope{.relation = *left};
  EnclosingQuery enclosing(scope, analysis);
  const RelationPtr right = analysis.relation(join["right"]);
  ExprPtr condition;
  if (join.has("join_condition")) {
    condition = Resolver({.relation = *right}, analysis).resolve_condition(join["join_condition"]);
    check_row_wise(condition, "a join condition");
    if (find_node(condition, is_batch_udf) || find_node(condition, is_subquery)) {
      throw unsupported("a subquery or a pandas UDF in the condition of a lateral join");
    }
  }
  const JoinType type =
      join["join_type"].integer() == kLeftOuter ? JoinType::Left : JoinType::Inner;
  const OuterRows outer(expose_columns(*left, enclosing.values), enclosing.references,
                        enclosing.values);
  const auto generated =
      condition ? std::nullopt : generate_for_each_row(outer, *right->plan, type);
  const JoinedSubquery joined =
      generated ? *generated : join_rows(outer, right->plan, type, analysis.settings, condition);
  Relation relation{.plan = {}, .columns = left->columns, .hidden = left->hidden, .inputs = {left}};
  for (NamedColumn column : right->columns) {
    column.ref = joined.columns.at(column.id());
    relation.columns.push_back(std::move(column));
  }
  relation.plan = select_columns(joined.plan, attributes_of(relation.columns));
  return relation;
}

}  // namespace broadhead
