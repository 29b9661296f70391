#pragma once

// Bitmaps in 64-bit words, lowest bit first.

#include <cstdint>
#include <vector>

namespace broadhead {

// The lowest `count` bits, up to all 64.
constexpr uint64_t low_bits(int64_t count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

void set_first_bits(uint64_t* bits, int64_t count);
int64_t count_bits(const uint64_t* bits, int64_t count);
std::vector<int32_t> set_bit_positions(const uint64_t* bits, int64_t count);
// With `from` null, the bits are all set.
void copy_bits(const uint64_t* from, int64_t from_start, uint64_t* to, int64_t to_start,
               int64_t count);
// The lowest bit of each of up to 64 bytes.
uint64_t pack_flags(const uint8_t* flags, int64_t count);
// The reverse, for the lowest 8 bits: a byte of 0 or 1 for each.
constexpr uint64_t unpack_flags(uint64_t bits) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  return (((bits & 0xFF) * kOnes & 0x8040201008040201) + 0x7F * kOnes) >> 7 & kOnes;
}

}  // namespace broadhead
