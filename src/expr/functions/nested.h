#pragma once

// What the functions over nested values offer to the other families.

#include "expr/functions/function_call.h"

namespace broadhead {

ExprPtr struct_field(const ExprPtr& row, int field);
ExprPtr struct_of(TypePtr type, Exprs values);
// A map's keys (0) or values (1), as an array.
ExprPtr map_column(const ExprPtr& map, int column);
// A fresh variable for the body of a `transform` over `array`.
ExprPtr element_variable(const Expr& array);

// The position of the first entry whose first column equals `wanted`, or -1.
int32_t find_entry(const Type& type, Segment entries, const Value& wanted);
Error index_of_zero();

// The largest of `count` values if `sign` is 1, and the smallest if it is -1. Nulls are skipped.
template <class ValueAt>
Value extreme_value(const Type& type, int sign, int32_t count, ValueAt value_at) {
  Value best;
  for (int32_t i = 0; i < count; ++i) {
    const Value value = value_at(i);
    if (best.is_null() || (!value.is_null() && compare_values(type, value, best) == sign)) {
      best = value;
    }
  }
  return best;
}

ExprPtr concat_arrays(FunctionCall& call);
ExprPtr reverse_array(FunctionCall& call);
ExprPtr time_sequence(FunctionCall& call);
ErrorMaker illegal_sequence(const FunctionCall& call);

// The elements beside which the array `flags` is true.
ExprPtr keep_elements(const ExprPtr& array, const ExprPtr& flags);
// From an array of pairs, whose keys it does not check.
ExprPtr map_of_entries(const ExprPtr& entries);
// Fails on a key that is null or, unless the last one is set to win, repeated.
ExprPtr with_checked_keys(const ExprPtr& map, const Settings& settings);
// An array with a struct for each key of the call's two maps: the key, and its value in each.
ExprPtr zip_maps(FunctionCall call);

}  // namespace broadhead
