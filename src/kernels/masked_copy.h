#pragma once

// Copies of the slots whose bits are set in a mask.

#include <cstdint>

namespace broadhead {

// Each slot keeps its place.
void copy_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes);
// The same for exactly 64 slots.
using WordCopy = void (*)(void* to, const void* from, uint64_t mask);
WordCopy word_copy(int width);
// The slots end up side by side.
void pack_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes);
// The reverse of packing.
void unpack_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes);

}  // namespace broadhead
