#include "plan/relation.h"

#include <algorithm>
#include <ranges>

#include "io/file_metadata.h"
#include "plan/decorrelation.h"
#include "plan/expr_traits.h"
#include "plan/names.h"
#include "plan/shallow_release.h"

namespace broadhead {
namespace {

// An operator between a relation's plan and a column that it leaves out.
struct Hop {
  const Plan* node;
  size_t side;
  ColumnId id;  // of the column above this operator
};

// Moves `relation` and `id` through the next join to the side that hides the column.
size_t enter_join(const Relation*& relation, ColumnId& id) {
  while (relation->inputs.size() == 1) relation = relation->inputs[0].get();
  const size_t side = find_by_id(relation->inputs.at(0)->hidden, id) ? 0 : 1;
  for (const auto& [old_id, new_id] : relation->renumbered) {
    if (new_id == id) id = old_id;
  }
  relation = relation->inputs[side].get();
  return side;
}

// A projection with one more column: the input's column `source`, as `id`.
PlanPtr project_one_more(Exprs exprs, std::vector<Attribute> output, const PlanPtr& input,
                         ColumnId source, ColumnId id) {
  output.push_back(*find_attribute(*input, source));
  exprs.push_back(column_ref(output.back()));
  output.back().id = id;
  return make_plan(op::Project{std::move(exprs)}, {input}, std::move(output));
}

PlanPtr with_file_column(const Plan& plan, ColumnId id, const Expr& column) {
  const bool is_uri = column.type->id == TypeId::String;
  op::Scan scan = std::get<op::Scan>(plan.op);
  scan.columns.push_back(is_uri ? kFileNameColumn : kFileMetadataColumn);
  std::vector<Attribute> output = plan.output;
  output.push_back({id, is_uri ? kFileName : kFileMetadata, column.type, false});
  return make_plan(std::move(scan), {}, std::move(output));
}

// Columns are exposed only on demand, since a plan that is rebuilt no longer finds its cache.
PlanPtr expose_column(const Relation* relation, PlanPtr plan, const Expr& column) {
  ColumnId id = column.column;
  std::vector<Hop> hops;
  while (!find_attribute(*plan, id)) {
    if (is_one_of<op::Scan>(*plan)) {
      plan = with_file_column(*plan, id, column);
      break;
    }
    Hop& hop = hops.emplace_back(Hop{plan.get(), 0, id});
    if (is_one_of<op::Join>(*plan) && !is_subquery_join(*plan)) hop.side = enter_join(relation, id);
    plan = hop.node->inputs.at(hop.side);
  }
  for (const auto& [node, side, id_above] : std::views::reverse(hops)) {
    if (const auto* project = std::get_if<op::Project>(&node->op)) {
      plan = project_one_more(project->exprs, node->output, plan, id, id);
    } else if (const auto* join = std::get_if<op::Join>(&node->op)) {
      Plans sides = node->inputs;
      const std::vector<Attribute>& given = node->inputs[side]->output;
      sides[side] = project_one_more(column_refs(given), given, plan, id, id_above);
      plan = make_plan(*join, sides, join_output(join->type, *sides[0], *sides[1]));
    } else {
      plan = extend_plan(node->op, plan, appended_columns(*node));
    }
    id = id_above;
  }
  return plan;
}

}  // namespace

RelationPtr make_relation(Relation relation) {
  relation.has_self_join = !relation.renumbered.empty();
  for (const RelationPtr& input : relation.inputs) {
    relation.depth = std::max(relation.depth, input->depth + 1);
    relation.has_self_join |= input->has_self_join;
  }
  check_plan_depth(relation.depth);
  return share_with_shallow_release(std::move(relation));
}

Relation relation_of(PlanPtr plan, std::vector<RelationPtr> inputs) {
  NamedColumns columns;
  for (const Attribute& attribute : plan->output) {
    columns.push_back({column_ref(attribute), "", attribute.metadata});
  }
  return {.plan = std::move(plan), .columns = std::move(columns), .inputs = std::move(inputs)};
}

Relation with_rows(const RelationPtr& input, PlanPtr plan) {
  if (plan->output.size() != input->columns.size()) {
    plan = make_plan(op::Project{refs_of(input->columns)}, {plan}, input->plan->output);
  }
  return {std::move(plan), input->columns, input->hidden, {input}, /*transparent=*/true};
}

Relation with_qualifier(const RelationPtr& input, const std::string& qualifier) {
  Relation relation{.plan = input->plan, .columns = input->columns, .inputs = {input}};
  for (NamedColumn& column : relation.columns) column.qualifier = qualifier;
  for (const NamedColumn& column : input->hidden) {
    if (column.name() == kFileName) relation.hidden.push_back(column);
    if (column.name() == kFileMetadata) relation.hidden.push_back({column.ref, qualifier});
  }
  return relation;
}

NamedColumn new_named_column(const ExprPtr& expr, std::string name) {
  return {column_ref(new_column_id(), std::move(name), expr->type, expr->nullable)};
}

std::vector<Attribute> attributes_of(const NamedColumns& columns) {
  std::vector<Attribute> attributes;
  attributes.reserve(columns.size());
  for (const NamedColumn& column : columns) attributes.push_back(column.attribute());
  return attributes;
}

Exprs refs_of(const NamedColumns& columns) {
  Exprs refs;
  refs.reserve(columns.size());
  for (const NamedColumn& column : columns) refs.push_back(column.ref);
  return refs;
}

const NamedColumn* find_by_id(const NamedColumns& columns, ColumnId id) {
  const auto found = std::ranges::find(columns, id, &NamedColumn::id);
  return found == columns.end() ? nullptr : &*found;
}

void check_no_maps(const NamedColumns& columns) {
  for (const NamedColumn& column : columns) {
    const bool has_map =
        has_part(*column.type(), [](const Type& part) { return part.id == TypeId::Map; });
    if (!has_map && !has_part(*column.type(), is_variant)) continue;
    const std::string kind = has_map ? "MAP" : "VARIANT";
    throw analysis_error("UNSUPPORTED_FEATURE.SET_OPERATION_ON_" + kind + "_TYPE",
                         "The feature is not supported: Cannot have " + kind +
                             " type columns in a set "
                             "operation (INTERSECT, EXCEPT, etc.), but the type of column " +
                             quoted_name(column.name()) + " is " + quoted_type(*column.type()) +
                             ".");
  }
}

PlanPtr expose_columns(const Relation& relation, const Exprs& exprs) {
  PlanPtr exposed = relation.plan;
  for (const ExprPtr& expr : exprs) {
    for (const ColumnId id : columns_read(expr)) {
      const ExprPtr column =
          find_node(expr, [id](const Expr& node) { return is_column(node, id); });
      exposed = expose_column(&relation, exposed, *column);
    }
  }
  return exposed;
}

}  // namespace broadhead
