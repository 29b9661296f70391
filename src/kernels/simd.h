#pragma once

namespace broadhead {

enum class SimdLevel { Baseline, Avx2, Avx512 };
SimdLevel detect_simd_level();

#if defined(__x86_64__)
#define BROADHEAD_AVX2 gnu::target("avx2,bmi,bmi2,fma,lzcnt,popcnt")
#define BROADHEAD_AVX512 \
  gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,bmi,bmi2,fma,lzcnt,popcnt")

template <class Body>
[[BROADHEAD_AVX2, gnu::flatten]] auto run_with_avx2(const Body& body) {
  return body();
}
template <class Body>
[[BROADHEAD_AVX512, gnu::flatten]] auto run_with_avx512(const Body& body) {
  return body();
}
template <auto kFunction, class... Args>
[[BROADHEAD_AVX2, gnu::flatten]] auto call_with_avx2(Args... args) {
  return kFunction(args...);
}
template <auto kFunction, class... Args>
[[BROADHEAD_AVX512, gnu::flatten]] auto call_with_avx512(Args... args) {
  return kFunction(args...);
}
#endif

// Compiles `body` once for each instruction set, and runs the best that this processor has.
template <class Body>
auto vectorised(const Body& body) {
#if defined(__x86_64__)
  static const SimdLevel level = detect_simd_level();
  if (level == SimdLevel::Avx512) return run_with_avx512(body);
  if (level == SimdLevel::Avx2) return run_with_avx2(body);
#endif
  return body();
}

// The same for a function that is called too often to choose each time.
template <auto kFunction, class Result, class... Args>
auto best_version(Result (*baseline)(Args...)) -> Result (*)(Args...) {
#if defined(__x86_64__)
  const SimdLevel level = detect_simd_level();
  if (level == SimdLevel::Avx512) return call_with_avx512<kFunction, Args...>;
  if (level == SimdLevel::Avx2) return call_with_avx2<kFunction, Args...>;
#endif
  return baseline;
}

}  // namespace broadhead
