#pragma once

// An aggregate in two halves: one gives each group's state, and the other folds such states.

#include "expr/expr.h"

namespace broadhead {

// Whether its state is small, and the order in which states are folded does not matter.
bool can_halve(const ExprPtr& aggregate);

ExprPtr saved_state(const ExprPtr& aggregate);
// Gives what `aggregate` would over all the rows that `states` stand for.
ExprPtr from_states(const ExprPtr& aggregate, ExprPtr states);

}  // namespace broadhead
