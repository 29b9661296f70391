#pragma once

// Turns one-row logic into a kernel. The loops, the nulls and the failures are handled here.
//
// The logic is a lambda or a function with plain parameter types:
//   - `Arena&` may come first, for a result that is text or nested.
//   - A slot type (see TypeId) makes the result null where that argument is null.
//   - `std::optional<T>` and `Value` see nulls. `Row` stands for all the arguments, however many.
// It returns a slot type, a `Value`, or `Checked` of either.

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>

#include "kernels/kernel.h"
#include "kernels/readahead.h"
#include "kernels/simd.h"

namespace broadhead {

// As wide as most slots, so that a vector loop need not narrow it.
enum class Outcome : uint64_t { Ok, Null, Fail, GiveUp };

template <class T>
struct Checked {
  T value{};
  Outcome outcome = Outcome::Ok;

  Checked(T result) : value(result) {}
  Checked(Outcome reason) : outcome(reason) {}
  // Without a branch, for `simd_kernel`.
  Checked(T result, bool ok, Outcome otherwise = Outcome::Fail)
      : value(result), outcome(static_cast<Outcome>(ok ? 0 : static_cast<uint64_t>(otherwise))) {}
  bool ok() const { return outcome == Outcome::Ok; }
};

namespace detail {

// Sets the validity of the active lanes from the arguments whose bit is set in `strict`.
void propagate_nulls(KernelCall& call, uint32_t strict);
void record_outcome(KernelCall& call, int lane, Outcome outcome);
// For 64 lanes. Returns those that failed or gave up.
uint64_t record_outcomes(Word& out, const uint8_t* outcomes);

// Compilers do not vectorise loads of bool.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

// Reads one argument. It copies what it needs, so that a loop keeps that in registers.
template <class T>
struct Parameter {
  static constexpr bool kStrict = true;
  using Slot = Stored<T>;
  Parameter(const Vector* args, int, int index) : slots(args[index].data<Slot>()) {}
  T operator[](int lane) const { return slots[lane]; }
  const Slot* slots;
};
template <class T>
struct Parameter<std::optional<T>> {
  static constexpr bool kStrict = false;
  using Slot = Stored<T>;
  Parameter(const Vector* args, int, int index) : vector(args[index]) {}
  std::optional<T> operator[](int lane) const {
    if (!vector.is_valid(lane)) return std::nullopt;
    return vector.data<Slot>()[lane];
  }
  Vector vector;
};
template <>
struct Parameter<Value> {
  static constexpr bool kStrict = false;
  Parameter(const Vector* args, int, int index) : vector(args[index]) {}
  Value operator[](int lane) const { return vector.get(lane); }
  const Vector& vector;
};
template <>
struct Parameter<Row> {
  static constexpr bool kStrict = false;
  Parameter(const Vector* all, int count, int) : args(all), size(count) {}
  Row operator[](int lane) const { return {args, size, lane}; }
  const Vector* args;
  int size;
};

template <class T>
void write(KernelCall&, void* out, int lane, const T& result) {
  static_cast<T*>(out)[lane] = result;
}
inline void write(KernelCall& call, void*, int lane, const Value& result) {
  call.out.set(lane, result);
}
template <class T>
void write(KernelCall& call, void* out, int lane, const Checked<T>& result) {
  if (result.ok()) {
    write(call, out, lane, result.value);
  } else {
    record_outcome(call, lane, result.outcome);
  }
}

// Beside slots of that width, it needs no shuffling of vectors.
template <size_t kWidth>
using FlagOfWidth =
    std::conditional_t<kWidth == 8, uint64_t, std::conditional_t<kWidth == 4, uint32_t, uint8_t>>;

template <class T>
Checked<T> as_checked(T result) {
  return result;
}
template <class T>
Checked<T> as_checked(Checked<T> result) {
  return result;
}

template <class Logic, bool kSimd, bool kTakesArena, class Result, class... Args>
class ScalarKernel final : public Kernel {
 public:
  explicit ScalarKernel(Logic logic) : logic_(std::move(logic)) {}
  void run(KernelCall& call) const override { run(call, std::index_sequence_for<Args...>()); }

  WordForm word_form() const override {
    if constexpr (kSimd) {
      // Logic that can fail on doubles is a division or a function such as a logarithm.
      return {best_version<run_word>(run_word),
              std::is_class_v<Result> && (std::is_same_v<Args, double> && ...)};
    }
    return {};
  }

 private:
  template <size_t... I>
  void run(KernelCall& call, std::index_sequence<I...>) const {
    propagate_nulls(call, ((uint32_t{Parameter<Args>::kStrict} << I) | ... | 0));
    run_one_by_one(call, Parameter<Args>(call.args, call.arg_count, I)...);
  }

  [[gnu::always_inline]] void run_one_by_one(KernelCall& call, Parameter<Args>... args) const {
    void* const out = call.out.values;
    for (int word = 0, words = call.words(); word < words; ++word) {
      uint64_t bits = call.active[word] & call.out.valid[word];
      if (!kSimd && bits && word > 0) read_ahead();
      for (; bits; bits &= bits - 1) {
        const int lane = word * 64 + std::countr_zero(bits);
        if constexpr (kTakesArena) {
          write(call, out, lane, logic_(call.arena, args[lane]...));
        } else {
          write(call, out, lane, logic_(args[lane]...));
        }
      }
    }
  }

  static uint64_t run_word(const Kernel& kernel, Word* const* args, Word& out, uint64_t active) {
    return run_all_lanes(static_cast<const ScalarKernel&>(kernel).logic_, args, out, active,
                         std::index_sequence_for<Args...>());
  }

  // The lanes in which the logic sees a null are computed again, one by one.
  template <size_t... I>
  static uint64_t run_all_lanes(const Logic logic, Word* const* args, Word& out, uint64_t active,
                                std::index_sequence<I...>) {
    using Slot = Stored<decltype(as_checked(std::declval<Result>()).value)>;
    Slot* const results = static_cast<Slot*>(out.values);
    const Vector vectors[] = {{args[I]->values, &args[I]->valid}...};
    using Flag = FlagOfWidth<std::min({sizeof(Slot), sizeof(typename Parameter<Args>::Slot)...})>;
    Flag outcomes[64], any = 0;
    const auto store = [&](int lane, const auto& result) {
      results[lane] = result.value;
      if constexpr (std::is_class_v<Result>) {
        any |= outcomes[lane] = static_cast<Flag>(result.outcome);
      }
    };
#pragma GCC ivdep
    for (int lane = 0; lane < 64; ++lane) {
      store(lane,
            as_checked(logic(vectors[I].template data<typename Parameter<Args>::Slot>()[lane]...)));
    }
    const uint64_t with_null = active & ((Parameter<Args>::kStrict ? 0 : ~args[I]->valid) | ...);
    for (uint64_t bits = with_null; bits; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      store(lane, as_checked(logic(Parameter<Args>(vectors, sizeof...(I), I)[lane]...)));
    }
    out.valid = ((Parameter<Args>::kStrict ? args[I]->valid : ~0ULL) & ...);
    if (!any) return 0;
    uint8_t narrowed[64];
    std::copy_n(outcomes, 64, narrowed);
    return record_outcomes(out, narrowed) & active;
  }

  Logic logic_;
};

template <class Logic, bool kSimd, class Result, class... Args>
auto kernel_class(Result (Logic::*)(Args...) const)
    -> ScalarKernel<Logic, kSimd, false, Result, std::remove_cvref_t<Args>...>*;
template <class Logic, bool kSimd, class Result, class... Args>
auto kernel_class(Result (Logic::*)(Arena&, Args...) const)
    -> ScalarKernel<Logic, kSimd, true, Result, std::remove_cvref_t<Args>...>*;

template <bool kSimd, class Logic>
KernelPtr make_kernel(Logic logic) {
  using Class = std::remove_pointer_t<decltype(kernel_class<Logic, kSimd>(&Logic::operator()))>;
  return share_kernel(new Class(std::move(logic)));
}

template <auto kFunction, class Result, class... Args>
auto as_lambda(Result (*)(Args...)) {
  return [](Args... args) -> Result { return kFunction(args...); };
}

}  // namespace detail

template <class Logic>
KernelPtr scalar_kernel(Logic logic) {
  return detail::make_kernel<false>(std::move(logic));
}
template <auto kFunction>
KernelPtr scalar_kernel() {
  return scalar_kernel(detail::as_lambda<kFunction>(kFunction));
}

// For cheap logic on plain numbers, which then runs in vector instructions. It also sees the
// arbitrary slots of null and idle lanes, so it must not throw, trap or overflow on any input.
template <class Logic>
KernelPtr simd_kernel(Logic logic) {
  return detail::make_kernel<true>(std::move(logic));
}
template <auto kFunction>
KernelPtr simd_kernel() {
  return simd_kernel(detail::as_lambda<kFunction>(kFunction));
}

}  // namespace broadhead
