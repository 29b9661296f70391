#pragma once

// Where a plan's rows move between partitions.

#include <string>

#include "plan/plan.h"

namespace broadhead {

// Whether the node's partitions are its own: it is a source, a cache or a shuffle.
bool starts_stage(const Plan& plan);
// As "shuffle by hash of [k]". Empty if the rows stay where they are.
std::string describe_movement(const Plan& plan);

// Below this, a join's right input is indexed however small the left one is.
constexpr double kCheapBuildRows = 100'000;
// Which input of a join is read whole and indexed.
bool should_build_left(const Plan& join);

}  // namespace broadhead
