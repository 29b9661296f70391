#include "expr/projection.h"

#include <algorithm>
#include <unordered_map>

#include "expr/evaluator.h"
#include "expr/lowering.h"

namespace broadhead {

Projection::Projection(const Exprs& exprs, const std::vector<ColumnId>& inputs) {
  std::unordered_map<ColumnId, int> positions;
  for (int k = 0; k < std::ssize(inputs); ++k) positions.emplace(inputs[k], k);
  const auto position_of = [&](ColumnId id) {
    const auto found = positions.find(id);
    if (found == positions.end()) throw internal_error("An expression reads a missing column.");
    return found->second;
  };

  Exprs computed;
  for (const ExprPtr& expr : exprs) {
    if (expr->kind == ExprKind::Column) {
      sources_.push_back(position_of(expr->column));
    } else {
      sources_.push_back(~static_cast<int>(computed.size()));
      computed.push_back(expr);
      output_types_.push_back(expr->type);
    }
  }
  if (computed.empty()) return;
  Lowered lowered = lower_expressions(computed);
  program_ = std::move(lowered.program);
  step_lanes_ = lowered.calls_python ? kMaxLanes : kStepLanes;
  for (const ColumnId id : lowered.inputs) program_inputs_.push_back(position_of(id));
}

Projector::Projector(const Projection& projection, const TaskContext& task)
    : projection_(projection) {
  if (projection.program_) evaluator_ = std::make_unique<Evaluator>(*projection.program_, task);
}

Projector::~Projector() = default;

std::vector<Column> Projector::compute(const Batch& batch) {
  std::vector<Column> results;
  for (const TypePtr& type : projection_.output_types_) {
    results.push_back(new_column(type, batch.rows, true));
  }
  const std::vector<int>& positions = projection_.program_inputs_;
  std::vector<Vector> inputs(positions.size()), outputs(results.size());
  Arena arena;
  const int step_lanes = projection_.step_lanes_;
  for (int64_t start = 0; start < batch.rows; start += step_lanes) {
    for (size_t k = 0; k < inputs.size(); ++k) {
      inputs[k] = advance(batch.columns[positions[k]], start);
    }
    for (size_t k = 0; k < outputs.size(); ++k) outputs[k] = advance(results[k], start);
    const auto lanes = static_cast<int>(std::min<int64_t>(step_lanes, batch.rows - start));
    if (evaluator_->step(inputs.data(), outputs.data(), lanes, nullptr, arena)) {
      throw internal_error("A built-in function gave up on a row.");
    }
  }

  Owner heap;
  if (std::any_of(results.begin(), results.end(), [](auto& c) { return c.type->has_heap(); })) {
    arena.keep(projection_.program_->heap);
    for (const int position : positions) arena.keep(batch.columns[position].heap);
    heap = arena.release();
  }
  for (Column& result : results) {
    if (result.type->has_heap()) result.heap = heap;
    if (null_count(result) == 0) result.valid = nullptr;
  }
  return results;
}

Batch Projector::run(const Batch& batch) {
  const std::vector<Column> computed = evaluator_ ? compute(batch) : std::vector<Column>();
  Batch result{.columns = {}, .rows = batch.rows};
  result.columns.reserve(projection_.sources_.size());
  for (const int source : projection_.sources_) {
    result.columns.push_back(source >= 0 ? batch.columns[source] : computed[~source]);
  }
  return result;
}

std::optional<Column> constant_value(const ExprPtr& expr, const Settings& settings) {
  if (expr->kind == ExprKind::Literal) return expr->literal;
  bool constant = expr->deterministic;
  walk(expr, [&](const ExprPtr& node) {
    // A call with an id is a subquery or an outer reference, which the analyser will replace.
    const bool is_placeholder = node->kind == ExprKind::Call && node->column != 0;
    return constant = constant && node->kind < ExprKind::Udf && !is_placeholder;
  });
  if (!constant || !columns_read(expr).empty()) return std::nullopt;
  QueryContext query{.settings = settings};
  const TaskContext task{query};
  const Projection projection({expr}, {});
  return Projector(projection, task).run({.columns = {}, .rows = 1}).columns[0];
}

}  // namespace broadhead
