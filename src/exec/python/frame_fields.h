#pragma once

#include <span>
#include <vector>

#include "plan/plan.h"

namespace broadhead {

// The columns of a frame that a function receives.
inline std::vector<Field> frame_fields(std::span<const Attribute> attributes) {
  std::vector<Field> fields;
  for (const Attribute& each : attributes) fields.push_back({each.name, each.type, each.nullable});
  return fields;
}

inline std::vector<TypePtr> field_types(std::span<const Field> fields) {
  std::vector<TypePtr> types;
  for (const Field& field : fields) types.push_back(field.type);
  return types;
}

}  // namespace broadhead
