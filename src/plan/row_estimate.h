#pragma once

// Rough guesses from the sizes of the sources, good for telling a small input from a large one.

#include <unordered_map>

#include "plan/plan.h"

namespace broadhead {

struct RowEstimate {
  double rows;
  double unfiltered;  // the rows if no condition removed any: at most so many keys are distinct
};

RowEstimate estimate_size(const PlanPtr& plan);
// Of each of its nodes.
std::unordered_map<const Plan*, RowEstimate> estimate_sizes(const PlanPtr& plan);
// The share of the rows that meet a condition.
double selectivity(const Expr& condition);

}  // namespace broadhead
