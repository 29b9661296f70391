#include "plan/explain.h"

#include <algorithm>
#include <unordered_set>

#include "expr/udf.h"
#include "io/file_source.h"
#include "plan/expr_text.h"
#include "plan/names.h"
#include "plan/plan_nodes.h"
#include "plan/resolver.h"

namespace broadhead {
namespace {

using Sites = std::vector<std::shared_ptr<UdfSite>>;
using Texts = std::vector<std::string>;

std::string list(const Texts& items) { return "[" + joined(items) + "]"; }

std::string list(std::span<const Attribute> columns) {
  Texts names;
  for (const Attribute& column : columns) names.push_back(column.name);
  return list(names);
}

std::string list(const Exprs& exprs, std::span<const Attribute> columns) {
  Texts items;
  for (size_t i = 0; i < exprs.size(); ++i) {
    const std::string& name = columns[i].name;
    const std::string text = expr_text(exprs[i]);
    items.push_back(text == name ? name : text + " AS " + name);
  }
  return list(items);
}

std::string partition_count(int count) {
  return count > 0 ? ", " + std::to_string(count) + " partitions" : "";
}

struct Detail {
  const Plan& plan;

  std::string operator()(const op::Scan& scan) const {
    return scan.source->description() + ", columns: " + list(plan.output) +
           (scan.filters.empty() ? "" : ", pushed filters: " + list_text(scan.filters));
  }
  std::string operator()(const op::Range& range) const {
    return std::to_string(range.start) + " to " + std::to_string(range.end) + " by " +
           std::to_string(range.step) + partition_count(range.partitions);
  }
  std::string operator()(const op::Local&) const { return list(plan.output); }
  std::string operator()(const op::Cached&) const { return list(plan.output); }
  std::string operator()(const op::Project& project) const {
    return list(project.exprs, plan.output);
  }
  std::string operator()(const op::Filter& filter) const { return list_text(filter.conditions); }
  std::string operator()(const op::Aggregate& aggregate) const {
    return list_text(aggregate.aggregates) + ", keys: " + list_text(aggregate.keys);
  }
  std::string operator()(const op::Sort& sort) const {
    Texts keys;
    for (const SortKey& key : sort.keys) keys.push_back(sort_key_sql(key));
    return list(keys) + (sort.global ? "" : ", within partitions") +
           (sort.limit < 0 ? "" : ", first " + std::to_string(sort.limit)) +
           partition_count(sort.partitions);
  }
  std::string operator()(const op::Limit& limit) const {
    return (limit.count < 0 ? "all" : std::to_string(limit.count)) +
           (limit.offset > 0 ? ", offset " + std::to_string(limit.offset) : "");
  }
  std::string operator()(const op::Tail& tail) const { return std::to_string(tail.count); }
  std::string operator()(const op::Join& join) const {
    static const char* const types[] = {"inner", "left", "right", "full", "semi", "anti"};
    Texts keys;
    for (size_t i = 0; i < join.left_keys.size(); ++i) {
      keys.push_back(expr_text(join.left_keys[i]) + (join.null_safe[i] ? " <=> " : " = ") +
                     expr_text(join.right_keys[i]));
    }
    return std::string(types[static_cast<int>(join.type)]) +
           (keys.empty() ? "" : ", keys: " + list(keys)) +
           (join.condition ? ", condition: " + expr_text(join.condition) : "");
  }
  std::string operator()(const op::Union&) const { return list(plan.output); }
  std::string operator()(const op::Window& window) const { return list_text(window.functions); }
  std::string operator()(const op::Generate& generate) const {
    return generate.generator->name + " AS " + list(appended_columns(plan));
  }
  std::string operator()(const op::Repartition& repartition) const {
    if (!repartition.shuffle) return "to " + std::to_string(repartition.partitions) + " partitions";
    return list_text(repartition.keys) + partition_count(repartition.partitions);
  }
  std::string operator()(const op::EvalBatchUdfs& batch_udfs) const {
    return list_text(batch_udfs.calls);
  }
  std::string operator()(const op::MapPartitions&) const { return list(plan.output); }
  std::string operator()(const op::MapGroups& map) const {
    return list(plan.output) +
           ", keys: " + list(std::span(plan.inputs[0]->output).first(map.key_count));
  }
};

}  // namespace

std::string operator_name(const Plan& plan) {
  // In the order of `Plan::op`.
  static const char* const kNames[] = {
      "Scan",          "Range",    "LocalTable",  "InMemoryTableScan",
      "Project",       "Filter",   "Aggregate",   "Sort",
      "Limit",         "Tail",     "HashJoin",    "Union",
      "Window",        "Generate", "Repartition", "BatchUdfs",
      "MapPartitions", "MapGroups"};
  static_assert(std::size(kNames) == std::variant_size_v<Operation>);
  const auto* join = std::get_if<op::Join>(&plan.op);
  if (join && join->left_keys.empty()) return "NestedLoopJoin";
  const auto* repartition = std::get_if<op::Repartition>(&plan.op);
  return repartition && !repartition->shuffle ? "Coalesce" : kNames[plan.op.index()];
}

std::string operator_detail(const Plan& plan) { return std::visit(Detail{plan}, plan.op); }

std::string list_text(const Exprs& exprs) {
  Texts items;
  for (const ExprPtr& expr : exprs) items.push_back(expr_text(expr));
  return list(items);
}

Sites sites_of(const Plan& plan) {
  if (const auto* map = std::get_if<op::MapPartitions>(&plan.op)) return {map->udf};
  if (const auto* map = std::get_if<op::MapGroups>(&plan.op)) return {map->udf};
  Sites sites;
  for (const ExprPtr& expr : expressions_of(plan)) {
    if (expr->kind == ExprKind::Column) continue;
    Sites outermost_first;
    walk(expr, [&](const ExprPtr& node) {
      if (node->udf) outermost_first.push_back(node->udf);
      return true;
    });
    for (auto site = outermost_first.rbegin(); site != outermost_first.rend(); ++site) {
      if (std::ranges::find(sites, *site) == sites.end()) sites.push_back(*site);
    }
  }
  return sites;
}

Sites udf_sites(const PlanPtr& plan) {
  Sites sites;
  std::unordered_set<const UdfSite*> seen;
  for (const PlanPtr& node : nodes_bottom_up(plan)) {
    for (const auto& site : sites_of(*node)) {
      if (seen.insert(site.get()).second) sites.push_back(site);
    }
  }
  return sites;
}

}  // namespace broadhead
