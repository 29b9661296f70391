#pragma once

// Finding the values of given ranks in linear time, without sorting.

#include <cstdint>
#include <span>

namespace broadhead {

// Reorders `values` so that each of the rising positions `ranks` holds what it would after a sort.
// NaN is greater than any other number.
void select_ranks(std::span<double> values, std::span<const int32_t> ranks);
void select_ranks(std::span<int64_t> values, std::span<const int32_t> ranks);

}  // namespace broadhead
