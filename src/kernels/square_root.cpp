#include "kernels/square_root.h"

#include <cmath>

#include "kernels/scalar_kernel.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace broadhead {
namespace {

#if defined(__x86_64__)
// Roots by Newton's method. `sure` gets a bit for each that is known to be correctly rounded.
[[BROADHEAD_AVX512]] inline __m512d refined_roots(__m512d x, __mmask8& sure) {
  // A zero or a NaN is its own root, once the sum below has made the NaN quiet.
  const __mmask8 nonzero = _mm512_cmp_pd_mask(x, __m512d{}, _CMP_NEQ_OQ);
  const __m512d inverse = _mm512_maskz_rsqrt14_pd(nonzero, x);
  __m512d root = x * inverse, slope = inverse * 0.5;
  const __m512d error = _mm512_fnmadd_pd(root, slope, _mm512_set1_pd(0.5));
  root = _mm512_fmadd_pd(root, error, root);
  slope = _mm512_fmadd_pd(slope, error, slope);
  root = _mm512_fmadd_pd(_mm512_fnmadd_pd(root, root, x), slope, root);
  // The slope is right to 26 bits, so the true root lies between these two before they are
  // rounded, unless `rest` underflows.
  const __m512d rest = _mm512_fnmadd_pd(root, root, x);
  const __m512d further = _mm512_fmadd_pd(rest, slope * (1 + 0x1p-20), root);
  const __m512d nearer = _mm512_fmadd_pd(rest, slope * (1 - 0x1p-20), root);
  const __mmask8 is_large = _mm512_cmp_pd_mask(x, _mm512_set1_pd(0x1p-500), _CMP_GT_OQ);
  sure = _mm512_mask_cmp_pd_mask(is_large, further, nearer, _CMP_EQ_OQ) | ~nonzero;
  return _mm512_mask_mov_pd(x + x, nonzero, further);
}

// The divider is slow, so the multipliers take half of the roots meanwhile.
class SharedRootKernel final : public Kernel {
 public:
  explicit SharedRootKernel(KernelPtr plain)
      : plain_(std::move(plain)), plain_form_(plain_->word_form()) {}

  void run(KernelCall& call) const override { plain_->run(call); }
  WordForm word_form() const override { return {run_word, true}; }

 private:
  [[BROADHEAD_AVX512]] static uint64_t run_word(const Kernel& kernel, Word* const* args, Word& out,
                                                uint64_t active) {
    const auto* numbers = static_cast<const double*>(args[0]->values);
    auto* roots = static_cast<double*>(out.values);
    uint64_t sure = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
      const __m512d x = _mm512_loadu_pd(numbers + i);
      __mmask8 refined;
      _mm512_storeu_pd(roots + i, _mm512_maskz_sqrt_pd(0xFF, x));
      _mm512_storeu_pd(roots + i + 8, refined_roots(_mm512_loadu_pd(numbers + i + 8), refined));
      sure |= uint64_t{_mm512_kunpackb(refined, _mm512_cmp_pd_mask(x, __m512d{}, _CMP_NLT_UQ))}
              << i;
    }
    out.valid = args[0]->valid;
    const auto& self = static_cast<const SharedRootKernel&>(kernel);
    return (active & ~sure) == 0 ? 0 : self.plain_form_.run(*self.plain_, args, out, active);
  }

  KernelPtr plain_;
  WordForm plain_form_;
};
#endif

}  // namespace

KernelPtr square_root_kernel(bool negative_fails) {
  KernelPtr plain = simd_kernel(
      [=](double a) { return Checked<double>(std::sqrt(a), !(negative_fails & (a < 0))); });
#if defined(__x86_64__)
  if (detect_simd_level() == SimdLevel::Avx512) return share_kernel(new SharedRootKernel(plain));
#endif
  return plain;
}

}  // namespace broadhead
