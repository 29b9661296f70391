#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "expr/expr.h"
#include "kernels/task.h"

namespace broadhead {

class Evaluator;
struct Program;

// Expressions lowered to one program. Immutable: build it once, and share it between tasks.
class Projection {
 public:
  // `inputs` names the columns of the batches, in order.
  Projection(const Exprs& exprs, const std::vector<ColumnId>& inputs);

 private:
  friend class Projector;
  std::shared_ptr<const Program> program_;
  std::vector<int> program_inputs_;  // positions in the batch
  std::vector<TypePtr> output_types_;
  int step_lanes_ = 0;
  std::vector<int> sources_;  // per result: a position in the batch, or ~(program output)
};

// One task's use of a projection.
class Projector {
 public:
  Projector(const Projection& projection, const TaskContext& task);
  ~Projector();
  // A column for each expression.
  Batch run(const Batch& batch);

 private:
  std::vector<Column> compute(const Batch& batch);

  const Projection& projection_;
  std::unique_ptr<Evaluator> evaluator_;
};

// One row: the value of a deterministic expression that reads no column and calls no Python.
// Nothing for any other expression. Throws what evaluating it throws.
std::optional<Column> constant_value(const ExprPtr& expr, const Settings& settings);

}  // namespace broadhead
