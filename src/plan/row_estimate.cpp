#include "plan/row_estimate.h"

#include <algorithm>

#include "io/file_source.h"
#include "plan/plan_nodes.h"

namespace broadhead {
namespace {

constexpr double kRowsPerGroup = 10;
constexpr double kOneValue = 0.1, kUnknownShare = 0.4;

double source_rows(const Plan& plan) {
  if (const auto* scan = std::get_if<op::Scan>(&plan.op)) return scan->source->estimated_rows();
  if (const auto* range = std::get_if<op::Range>(&plan.op)) {
    return (static_cast<double>(range->end) - range->start) / range->step;
  }
  double rows = 0;
  for (const Batch& batch : *std::get<op::Local>(plan.op).batches) rows += batch.rows;
  return rows;
}

// Takes the keys to be unique on the side with the smaller source.
RowEstimate join_size(const op::Join& join, RowEstimate left, RowEstimate right) {
  using enum op::JoinType;
  if (join.type == Semi || join.type == Anti) return {left.rows * kUnknownShare, left.unfiltered};
  const double keys = join.left_keys.empty() ? 1 : std::min(left.unfiltered, right.unfiltered);
  double rows = left.rows * right.rows / keys;
  if (join.condition) rows *= selectivity(*join.condition);
  if (join.type == Left || join.type == Full) rows = std::max(rows, left.rows);
  if (join.type == Right || join.type == Full) rows = std::max(rows, right.rows);
  return {rows, left.unfiltered * right.unfiltered / keys};
}

RowEstimate size_given(const Plan& plan, const std::vector<RowEstimate>& inputs) {
  if (inputs.empty()) {
    const double rows = source_rows(plan);
    return {rows, rows};
  }
  if (const auto* join = std::get_if<op::Join>(&plan.op)) {
    return join_size(*join, inputs[0], inputs[1]);
  }
  RowEstimate size{0, 0};
  for (const RowEstimate& input : inputs) {
    size = {size.rows + input.rows, size.unfiltered + input.unfiltered};
  }
  if (const auto* aggregate = std::get_if<op::Aggregate>(&plan.op)) {
    if (aggregate->keys.empty()) return {1, 1};
    return {size.rows / kRowsPerGroup, size.unfiltered / kRowsPerGroup};
  }
  if (const auto* limit = std::get_if<op::Limit>(&plan.op); limit && limit->count >= 0) {
    size.rows = std::min<double>(size.rows, limit->count);
  } else if (const auto* filter = std::get_if<op::Filter>(&plan.op)) {
    for (const ExprPtr& condition : filter->conditions) size.rows *= selectivity(*condition);
  }
  return size;
}

double share_within(const Expr& condition, int levels) {
  if (levels == 0) return kUnknownShare;
  const auto share = [&](int arg) { return share_within(*condition.args[arg], levels - 1); };
  if (condition.kind == ExprKind::And) return share(0) * share(1);
  if (condition.kind == ExprKind::Or) return std::min(share(0) + share(1), 1.0);
  const std::string& op = condition.op;
  if (op == "not") return std::max(1 - share(0), kOneValue);
  if (op == "isnotnull") return 1 - kOneValue;
  if (op == "in") return 2 * kOneValue;
  const bool picks_one = op == "==" || op == "<=>" || op == "isnull" || op == "like" ||
                         op == "contains" || op == "startswith" || op == "endswith";
  return picks_one ? kOneValue : kUnknownShare;
}

}  // namespace

RowEstimate estimate_size(const PlanPtr& plan) { return estimate_sizes(plan).at(plan.get()); }

std::unordered_map<const Plan*, RowEstimate> estimate_sizes(const PlanPtr& plan) {
  std::unordered_map<const Plan*, RowEstimate> sizes;
  for (const PlanPtr& node : nodes_bottom_up(plan)) {
    std::vector<RowEstimate> inputs;
    for (const PlanPtr& input : node->inputs) inputs.push_back(sizes.at(input.get()));
    const RowEstimate size = size_given(*node, inputs);
    const auto bounded = [](double rows) { return std::clamp(rows, 1.0, 1e30); };
    sizes[node.get()] = {bounded(size.rows), bounded(size.unfiltered)};
  }
  return sizes;
}

double selectivity(const Expr& condition) { return share_within(condition, /*levels=*/6); }

}  // namespace broadhead
