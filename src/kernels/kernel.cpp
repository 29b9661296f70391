#include "kernels/kernel.h"

#include "kernels/bits.h"
#include "kernels/scalar_kernel.h"

namespace broadhead {

KernelPtr share_kernel(const Kernel* kernel) { return KernelPtr(kernel); }

void detail::propagate_nulls(KernelCall& call, uint32_t strict) {
  const int words = call.words();
  uint64_t* valid = call.out.valid;
  for (int word = 0; word < words; ++word) valid[word] |= call.active[word];
  for (; strict; strict &= strict - 1) {
    const uint64_t* argument = call.args[std::countr_zero(strict)].valid;
    for (int word = 0; word < words; ++word) valid[word] &= argument[word] | ~call.active[word];
  }
}

void detail::record_outcome(KernelCall& call, int lane, Outcome outcome) {
  switch (outcome) {
    case Outcome::Ok: break;
    case Outcome::Null: call.out.set_valid(lane, false); break;
    case Outcome::Fail: call.fail(lane); break;
    case Outcome::GiveUp: call.give_up(lane); break;
  }
}

uint64_t detail::record_outcomes(Word& out, const uint8_t* outcomes) {
  const auto lanes_with = [=](Outcome outcome) {
    uint8_t flags[64];
    for (int i = 0; i < 64; ++i) flags[i] = outcomes[i] == static_cast<uint8_t>(outcome);
    return pack_flags(flags, 64);
  };
  out.valid &= ~lanes_with(Outcome::Null);
  return out.valid & ~lanes_with(Outcome::Ok);
}

}  // namespace broadhead
