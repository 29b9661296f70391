#include "kernels/masked_copy.h"

#include <bit>
#include <cstring>

#include "kernels/bits.h"
#include "kernels/simd.h"
#include "kernels/slot_width.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace broadhead {
namespace {

// Which side of a copy has its slots side by side.
enum class Packed { Neither, Target, Source };

// A mask of 64 lanes with more bits than this is worth vector instructions.
constexpr int kDenseBits = 8;

template <Packed kPacked, class Slot>
void copy_one_by_one(Slot* __restrict to, const Slot* __restrict from, uint64_t bits) {
  for (int count = 0; bits; bits &= bits - 1, ++count) {
    const int lane = std::countr_zero(bits);
    to[kPacked == Packed::Target ? count : lane] = from[kPacked == Packed::Source ? count : lane];
  }
}

template <Packed kPacked, class Slot, class CopyDense>
void copy_words(Slot* to, const Slot* from, const uint64_t* mask, int lanes, CopyDense copy_dense) {
  for (int start = 0; start < lanes; start += 64) {
    const uint64_t bits = mask[start / 64] & low_bits(lanes - start);
    const int count = std::popcount(bits);
    if (count == 64) {
      std::memcpy(to, from, 64 * sizeof(Slot));
    } else if (count > kDenseBits && start + 64 <= lanes) {
      copy_dense(to, from, bits);
    } else {
      copy_one_by_one<kPacked>(to, from, bits);
    }
    to += kPacked == Packed::Target ? count : 64;
    from += kPacked == Packed::Source ? count : 64;
  }
}

#if defined(__x86_64__)
template <Packed kPacked>
[[BROADHEAD_AVX512]] void copy_with_mask_registers(uint64_t* to, const uint64_t* from,
                                                   uint64_t bits) {
#pragma GCC unroll 8
  for (int part = 0; part < 8; ++part, bits >>= 8) {
    const auto chosen = static_cast<__mmask8>(bits);
    const int count = std::popcount(chosen);
    if constexpr (kPacked == Packed::Target) {
      const __m512i slots = _mm512_maskz_compress_epi64(chosen, _mm512_loadu_si512(from));
      _mm512_mask_storeu_epi64(to, static_cast<__mmask8>((1 << count) - 1), slots);
    } else if constexpr (kPacked == Packed::Source) {
      _mm512_mask_storeu_epi64(to, chosen, _mm512_maskz_expandloadu_epi64(chosen, from));
    } else {
      _mm512_mask_storeu_epi64(to, chosen, _mm512_loadu_si512(from));
    }
    to += kPacked == Packed::Target ? count : 8;
    from += kPacked == Packed::Source ? count : 8;
  }
}
#endif

template <Packed kPacked, class Slot>
void copy_dense(Slot* __restrict to, const Slot* __restrict from, uint64_t bits) {
  if constexpr (kPacked == Packed::Neither && sizeof(Slot) == 1) {
    for (int i = 0; i < 64; i += 8) {
      const uint64_t chosen = unpack_flags(bits >> i) * 0xFF;
      uint64_t kept, copied;
      std::memcpy(&kept, to + i, sizeof kept);
      std::memcpy(&copied, from + i, sizeof copied);
      kept = (copied & chosen) | (kept & ~chosen);
      std::memcpy(to + i, &kept, sizeof kept);
    }
  } else if constexpr (kPacked == Packed::Neither && (sizeof(Slot) == 4 || sizeof(Slot) == 8)) {
    for (uint64_t i = 0; i < 64; ++i) {
      const auto chosen = static_cast<Slot>(0 - (bits >> i & 1));
      to[i] = (from[i] & chosen) | (to[i] & ~chosen);
    }
  } else {
    copy_one_by_one<kPacked>(to, from, bits);
  }
}

template <Packed kPacked>
[[gnu::noinline]] void copy(void* to, const void* from, int width, const uint64_t* mask,
                            int lanes) {
#if defined(__x86_64__)
  static const bool has_mask_registers = detect_simd_level() == SimdLevel::Avx512;
  if (width == 8 && has_mask_registers) {
    return run_with_avx512([=] {
      copy_words<kPacked>(static_cast<uint64_t*>(to), static_cast<const uint64_t*>(from), mask,
                          lanes, copy_with_mask_registers<kPacked>);
    });
  }
#endif
  with_slot_width(width, [=]<class Slot>(Slot) {
    vectorised([=] {
      copy_words<kPacked>(static_cast<Slot*>(to), static_cast<const Slot*>(from), mask, lanes,
                          [](auto... arguments) { copy_dense<kPacked>(arguments...); });
    });
  });
}

template <class Slot, auto kCopy>
void copy_word(void* to, const void* from, uint64_t mask) {
  kCopy(static_cast<Slot*>(to), static_cast<const Slot*>(from), mask);
}

}  // namespace

WordCopy word_copy(int width) {
#if defined(__x86_64__)
  if (width == 8 && detect_simd_level() == SimdLevel::Avx512) {
    return copy_word<uint64_t, copy_with_mask_registers<Packed::Neither>>;
  }
#endif
  return with_slot_width(width, []<class Slot>(Slot) {
    constexpr WordCopy kCopy = copy_word<Slot, copy_dense<Packed::Neither, Slot>>;
    return best_version<kCopy>(kCopy);
  });
}

void copy_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes) {
  if (lanes >= 64) return copy<Packed::Neither>(to, from, width, mask, lanes);
  with_slot_width(width, [=]<class Slot>(Slot) {
    copy_one_by_one<Packed::Neither>(static_cast<Slot*>(to), static_cast<const Slot*>(from),
                                     *mask & low_bits(lanes));
  });
}

void pack_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes) {
  copy<Packed::Target>(to, from, width, mask, lanes);
}

void unpack_masked(void* to, const void* from, int width, const uint64_t* mask, int lanes) {
  copy<Packed::Source>(to, from, width, mask, lanes);
}

}  // namespace broadhead
