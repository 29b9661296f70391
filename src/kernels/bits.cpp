#include "kernels/bits.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/simd.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace broadhead {

void set_first_bits(uint64_t* bits, int64_t count) {
  for (int64_t start = 0; start < count; start += 64) bits[start / 64] = low_bits(count - start);
}

int64_t count_bits(const uint64_t* bits, int64_t count) {
  return vectorised([=] {
    int64_t total = 0;
    for (int64_t start = 0; start < count; start += 64) {
      total += std::popcount(bits[start / 64] & low_bits(count - start));
    }
    return total;
  });
}

std::vector<int32_t> set_bit_positions(const uint64_t* bits, int64_t count) {
  std::vector<int32_t> positions(count_bits(bits, count));
  int32_t* next = positions.data();
  for (int64_t start = 0; start < count; start += 64) {
    for (uint64_t word = bits[start / 64] & low_bits(count - start); word; word &= word - 1) {
      *next++ = static_cast<int32_t>(start + std::countr_zero(word));
    }
  }
  return positions;
}

void copy_bits(const uint64_t* from, int64_t from_start, uint64_t* to, int64_t to_start,
               int64_t count) {
  if (to_start % 64 == 0) {
    const int64_t shift = from_start % 64;
    for (; count >= 64; count -= 64, from_start += 64, to_start += 64) {
      uint64_t word = from ? from[from_start / 64] >> shift : ~0ULL;
      if (from && shift > 0) word |= from[from_start / 64 + 1] << (64 - shift);
      to[to_start / 64] = word;
    }
  }
  while (count > 0) {
    const int64_t run = std::min({count, 64 - from_start % 64, 64 - to_start % 64});
    const uint64_t source = from ? from[from_start / 64] >> from_start % 64 : ~0ULL;
    const uint64_t mask = low_bits(run) << to_start % 64;
    to[to_start / 64] = (to[to_start / 64] & ~mask) | (source << to_start % 64 & mask);
    from_start += run;
    to_start += run;
    count -= run;
  }
}

uint64_t pack_flags(const uint8_t* flags, int64_t count) {
  uint64_t bits = 0;
#if defined(__x86_64__)
  if (count >= 64) {
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(flags + i));
      bits |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_slli_epi16(bytes, 7))) << i;
    }
    return bits;
  }
#endif
  count = std::min<int64_t>(count, 64);
  int i = 0;
  for (uint64_t eight; i + 8 <= count; i += 8) {
    std::memcpy(&eight, flags + i, sizeof eight);
    // The product gathers the eight low bits in its top byte.
    bits |= ((eight & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56) << i;
  }
  for (; i < count; ++i) bits |= uint64_t{flags[i] & 1U} << i;
  return bits;
}

}  // namespace broadhead
