#include "exec/data_movement.h"

#include <algorithm>

#include "exec/ordered_windows.h"
#include "plan/explain.h"
#include "plan/plan_nodes.h"
#include "plan/row_estimate.h"

namespace broadhead {
namespace {

bool shuffles(const Plan& plan) {
  if (const auto* sort = std::get_if<op::Sort>(&plan.op)) return sort->global;
  if (const auto* window = std::get_if<op::Window>(&plan.op)) return !can_slide(*window);
  if (const auto* repartition = std::get_if<op::Repartition>(&plan.op)) return repartition->shuffle;
  return is_one_of<op::Aggregate, op::MapGroups>(plan);
}

std::string by_hash(const Exprs& keys) {
  return keys.empty() ? "shuffle into one partition" : "shuffle by hash of " + list_text(keys);
}

std::string describe_join(const Plan& plan, const op::Join& join) {
  const bool left = should_build_left(plan);
  return std::string("broadcast of the ") + (left ? "left" : "right") + " input" +
         (join.left_keys.empty()
              ? ""
              : "; if that outgrows memory, " + by_hash(left ? join.left_keys : join.right_keys));
}

}  // namespace

bool starts_stage(const Plan& plan) {
  return plan.inputs.empty() || is_one_of<op::Cached>(plan) || shuffles(plan);
}

std::string describe_movement(const Plan& plan) {
  if (const auto* join = std::get_if<op::Join>(&plan.op)) return describe_join(plan, *join);
  if (!shuffles(plan)) return "";
  if (const auto* aggregate = std::get_if<op::Aggregate>(&plan.op)) {
    const bool needs_rows = std::ranges::any_of(
        aggregate->aggregates, [](const ExprPtr& expr) { return expr->kind == ExprKind::Udf; });
    return by_hash(aggregate->keys) + (needs_rows ? "" : ", after partial aggregation");
  }
  if (const auto* map = std::get_if<op::MapGroups>(&plan.op)) {
    return by_hash(column_refs(std::span(plan.inputs[0]->output).first(map->key_count)));
  }
  if (const auto* window = std::get_if<op::Window>(&plan.op)) {
    return by_hash(window->functions[0]->window->partition);
  }
  if (const auto* sort = std::get_if<op::Sort>(&plan.op)) {
    return std::string("shuffle by ranges of the sort keys") +
           (sort->limit < 0 ? "" : ", of each partition's first rows");
  }
  const Exprs& keys = std::get<op::Repartition>(plan.op).keys;
  return keys.empty() ? "shuffle round robin" : "shuffle by " + list_text(keys);
}

bool should_build_left(const Plan& plan) {
  const auto& join = std::get<op::Join>(plan.op);
  const bool has_choice = join.type == op::JoinType::Inner || join.type == op::JoinType::Full;
  if (!has_choice || join.keeps_order) return join.type == op::JoinType::Right;
  const double right = estimate_size(plan.inputs[1]).rows;
  return right > kCheapBuildRows && estimate_size(plan.inputs[0]).rows * 2 < right;
}

}  // namespace broadhead
