// Choosing between values without a branch.

#include "compiler/kernels/registry.h"
#include "compiler/refusal.h"
#include "kernels/scalar_kernel.h"
#include "kernels/slot_width.h"

namespace broadhead::compiler {
namespace {

// Vectors do not pay for the rare narrow slots, nor for views.
template <class Slot, class Logic>
KernelPtr slot_kernel(Logic logic) {
  if constexpr (sizeof(Slot) == 2 || sizeof(Slot) == 16) {
    return scalar_kernel(logic);
  } else {
    return simd_kernel(logic);
  }
}

KernelPtr make_select(KernelRequest& request) {
  request.result = request.types[1];
  if (!same_type(*request.types[1], *request.types[2]))
    throw Refusal{"chooses between unlike types"};
  return with_slot_width(request.result->slot_width(), []<class Slot>(Slot) {
    return slot_kernel<Slot>([](bool condition, Slot a, Slot b) { return condition ? a : b; });
  });
}

KernelPtr make_none_if(KernelRequest& request) {
  request.result = request.types[0];
  return with_slot_width(request.result->slot_width(), []<class Slot>(Slot) {
    return slot_kernel<Slot>(
        [](Slot value, bool condition) { return Checked<Slot>(value, !condition, Outcome::Null); });
  });
}

KernelPtr make_fill_none(KernelRequest& request) {
  request.result = request.types[0];
  return with_slot_width(request.result->slot_width(), []<class Slot>(Slot) {
    return slot_kernel<Slot>(
        [](std::optional<Slot> value, Slot fill) { return value.value_or(fill); });
  });
}

bool any_true(Segment flags) {
  const uint8_t* first = flags.columns->data<uint8_t>() + flags.start;
  return flags.size > 0 && std::memchr(first, 1, flags.size);
}

}  // namespace

void add_choice_kernels(KernelRegistry& registry) {
  registry.add("any_true", "[bool] -> bool", scalar_kernel<any_true>());
  registry.add("fill_nan", "float float -> float", simd_kernel([](double value, double fill) {
                 return value == value ? value : fill;
               }));
  registry.add("none_if_nan", "float -> float?", simd_kernel([](double value) {
                 return Checked<double>(value, value == value, Outcome::Null);
               }));
  registry.add_factory("select", "bool any any -> any", make_select);
  registry.add_factory("none_if", "any? bool -> any?", make_none_if);
  registry.add_factory("fill_none", "any? any -> any", make_fill_none);
}

}  // namespace broadhead::compiler
