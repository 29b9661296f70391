#pragma once

#include <vector>

#include "plan/analysis.h"

namespace broadhead {

// Stands for `grouping(key)` or `grouping_id(keys)` until the groups are known.
ExprPtr grouping_marker(const std::string& function, Exprs args);

// The keys and aggregates of one Aggregate operator, each once.
class GroupByPlanner {
 public:
  // With `sets`, each row joins one group for each set, whose other keys are null.
  GroupByPlanner(const Exprs& keys, const std::vector<Exprs>& sets, const Analysis& analysis);

  // The expression over the operator's output. Its aggregates are added to the operator.
  ExprPtr lift(const ExprPtr& expr);
  PlanPtr plan(PlanPtr input) const;

 private:
  struct Item {
    ExprPtr expr;
    Attribute column;
  };

  static const Item* find(const std::vector<Item>& items, const ExprPtr& expr);
  int64_t bit_of(const Item& key) const;
  ExprPtr is_left_out(const Item& key) const;
  ExprPtr lift_marker(const Expr& marker) const;
  PlanPtr expand(PlanPtr input, op::Aggregate& aggregate,
                 std::vector<Attribute>& key_columns) const;

  const Analysis& analysis_;
  std::vector<Item> keys_, aggregates_;
  std::vector<int64_t> set_ids_;  // a bit for each key that the set leaves out, the first highest
  Attribute set_id_{new_column_id(), "grouping_id()", type_of(TypeId::Long), false};
};

}  // namespace broadhead
