#pragma once

#include <span>

#include "plan/analysis.h"

namespace broadhead {

// These compute the window that the expressions call for, and leave them reading its column.

// Repeats each row for each of its time windows.
PlanPtr expand_time_windows(PlanPtr plan, std::span<ExprPtr* const> slots,
                            const Analysis& analysis);
// If the window is in `keys`, rows that agree in the other keys share the sessions that touch.
PlanPtr find_sessions(PlanPtr plan, std::span<ExprPtr* const> slots, Exprs keys,
                      const Analysis& analysis);

}  // namespace broadhead
