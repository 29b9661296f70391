#pragma once

// Casts from and to variants. Each gives null if Spark has no such cast.

#include "expr/functions.h"

namespace broadhead {

// With `is_try`, a part that does not convert is null, and not an error.
ExprPtr cast_from_variant(const ExprPtr& variant, const TypePtr& to, bool is_try,
                          const Settings& settings);
// Structs and maps become objects only if `with_objects`.
ExprPtr cast_to_variant(const ExprPtr& value, bool with_objects);

}  // namespace broadhead
