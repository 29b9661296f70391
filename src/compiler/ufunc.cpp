// NumPy's and SciPy's own inner loops, called without the GIL: their speed, and their bits.

#include <algorithm>
#include <array>

#include "compiler/intrinsics.h"
#include "kernels/bits.h"
#include "kernels/masked_copy.h"
#include "kernels/scalar_kernel.h"
#include "kernels/square_root.h"

// Only the layout of a ufunc is needed, and none of NumPy's functions.
#define NO_IMPORT
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

namespace broadhead::compiler {
namespace {

constexpr int kMaxOperands = 8, kWordBytes = 64 * sizeof(double);

// Arithmetic on arrays of floats takes any values, so it may as well run on idle lanes.
enum class LoopKind { Arithmetic, Transcendental, Other };

class UfuncKernel final : public Kernel {
 public:
  // `scalars` has a bit for each argument that NumPy would see as a scalar beside arrays. With
  // `by_lane`, a loop whose shortcuts depend on such a scalar's value is called once for each lane.
  UfuncKernel(PyUFuncGenericFunction loop, void* data, const std::vector<int>& widths,
              uint32_t scalars, bool by_lane, LoopKind kind)
      : inputs_(static_cast<int>(widths.size()) - 1),
        loop_(loop),
        data_(data),
        by_lane_(by_lane),
        kind_(kind) {
    for (int k = 0; k <= inputs_; ++k) {
      widths_[k] = widths[k];
      strides_[k] = scalars >> k & 1 ? 0 : widths[k];
    }
  }

  void run(KernelCall& call) const override {
    detail::propagate_nulls(call, 0);
    for (int word = 0; word < call.words(); ++word) {
      if (!call.active[word]) continue;
      char* operands[kMaxOperands];
      for (int k = 0; k <= inputs_; ++k) {
        operands[k] = (k < inputs_ ? call.args[k] : call.out).data<char>() + widths_[k] * word * 64;
      }
      run_lanes(operands, call.active[word], std::min(64, call.lanes - word * 64));
    }
  }

  WordForm word_form() const override { return {run_word, kind_ == LoopKind::Transcendental}; }

 private:
  static uint64_t run_word(const Kernel& kernel, Word* const* args, Word& out, uint64_t active) {
    const auto& self = static_cast<const UfuncKernel&>(kernel);
    char* operands[kMaxOperands];
    for (int k = 0; k < self.inputs_; ++k) operands[k] = static_cast<char*>(args[k]->values);
    operands[self.inputs_] = static_cast<char*>(out.values);
    self.run_lanes(operands, self.kind_ == LoopKind::Arithmetic ? ~0ULL : active, 64);
    out.valid = ~0ULL;
    return 0;
  }

  // Of up to 64.
  void run_lanes(char** operands, uint64_t active, int lanes) const {
    if (active == low_bits(lanes) && !by_lane_) return run_loop(operands, lanes);
    char* chosen[kMaxOperands];
    if (by_lane_) {
      return for_each_lane(&active, 1, [&](int lane) {
        for (int k = 0; k <= inputs_; ++k) chosen[k] = operands[k] + lane * widths_[k];
        run_loop(chosen, 1);
      });
    }
    // Idle lanes may hold what the loop would reject, so the active ones are packed together.
    alignas(64) char packed[kMaxOperands][kWordBytes + kGapBytes];
    for (int k = 0; k <= inputs_; ++k) chosen[k] = packed[k];
    for (int k = 0; k < inputs_; ++k)
      pack_masked(packed[k], operands[k], widths_[k], &active, lanes);
    run_loop(chosen, std::popcount(active));
    unpack_masked(operands[inputs_], packed[inputs_], widths_[inputs_], &active, lanes);
  }

  void run_loop(char** operands, npy_intp count) const { loop_(operands, &count, strides_, data_); }

  int inputs_;
  int widths_[kMaxOperands] = {};
  npy_intp strides_[kMaxOperands] = {};
  PyUFuncGenericFunction loop_;
  void* data_;
  bool by_lane_;
  LoopKind kind_;
};

bool is_transcendental(std::string_view name) {
  return std::ranges::any_of(std::array{"log", "exp", "sin", "cos", "tan", "arc", "pow", "erf"},
                             [&](const char* start) { return name.starts_with(start); }) &&
         !name.starts_with("logical");
}

// run_ufunc(ufunc, loop, result type, scalars, by_lane, *operands)
void run_ufunc(Interpreter& in, const Syms& args) {
  // Ufuncs belong to extension modules, which are never unloaded.
  const auto* ufunc = reinterpret_cast<const PyUFuncObject*>(args[0].object);
  const int loop = nb::cast<int>(in.require_constant(args[1]));
  const Type* result = in.compilation.type_from(in.require_constant(args[2]));
  if (!ufunc->functions || !ufunc->functions[loop] || ufunc->nargs > kMaxOperands) {
    throw Refusal{"calls `" + display_name(in.compilation, args[0].object) + "`"};
  }
  std::vector<Reg> regs;
  for (size_t k = 5; k < args.size(); ++k)
    regs.push_back(in.to_register(args[k], slot_type(args[k])));
  // IEEE fixes every bit of a square root, and the engine's uses wider vectors.
  const std::string_view name = ufunc->name;
  if (name == "sqrt" && result->id == TypeId::Double && slot_type(args[5]) == result) {
    return in.give(in.emit(square_root_kernel(false), std::move(regs), result));
  }
  std::vector<int> widths;
  for (const Reg reg : regs) widths.push_back(in.builder.width(reg));
  widths.push_back(result->slot_width());
  const auto scalars = nb::cast<uint32_t>(in.require_constant(args[3]));
  const bool is_arithmetic =
      scalars == 0 && result->is_floating() &&
      (name == "add" || name == "subtract" || name == "multiply" || name == "divide");
  const LoopKind kind = is_arithmetic             ? LoopKind::Arithmetic
                        : is_transcendental(name) ? LoopKind::Transcendental
                                                  : LoopKind::Other;
  auto* kernel = new UfuncKernel(ufunc->functions[loop], ufunc->data ? ufunc->data[loop] : nullptr,
                                 widths, scalars, args[4].object == Py_True, kind);
  in.give(in.emit(share_kernel(kernel), std::move(regs), result));
}

}  // namespace

void add_ufunc_intrinsics(Intrinsics& intrinsics) { intrinsics.insert({"run_ufunc", {run_ufunc}}); }

}  // namespace broadhead::compiler
