#include "kernels/structs.h"

#include "kernels/bits.h"
#include "kernels/masked_copy.h"
#include "kernels/scalar_kernel.h"
#include "kernels/slot_width.h"

namespace broadhead {
namespace {

class StructKernel final : public Kernel {
 public:
  void run(KernelCall& call) const override {
    const int64_t rows = count_bits(call.active, call.lanes);
    auto* const fields = call.arena.allocate<Vector>(call.arg_count);
    for (int k = 0; k < call.arg_count; ++k) fields[k] = packed(call, call.args[k], rows);
    detail::propagate_nulls(call, 0);
    Segment* const structs = call.out.data<Segment>();
    int32_t row = 0;
    for_each_lane(call.active, call.words(), [&](int lane) { structs[lane] = {fields, row++, 1}; });
  }

 private:
  static Vector packed(const KernelCall& call, const Vector& values, int64_t rows) {
    const Vector field = new_vector(call.arena, values.width, rows);
    pack_masked(field.values, values.values, values.width, call.active, call.lanes);
    for (int word = 0, first = 0; word < call.words();
         first += std::popcount(call.active[word++])) {
      const uint64_t nulls = call.active[word] & ~values.valid[word];
      for_each_lane(&nulls, 1, [&](int bit) {
        field.set_valid(first + std::popcount(call.active[word] & low_bits(bit)), false);
      });
    }
    return field;
  }
};

// Of 64. Read as two integers, each is then the first with a larger second half.
bool lie_end_to_end(const Segment* structs) {
  return vectorised([=] {
    const auto half = [=](uint64_t index) {
      uint64_t bits;
      std::memcpy(&bits, reinterpret_cast<const char*>(structs) + index * sizeof bits, sizeof bits);
      return bits;
    };
    uint64_t differences = 0;
    for (uint64_t i = 0; i < 64; ++i) {
      differences |= (half(2 * i) ^ half(0)) | (half(2 * i + 1) ^ (half(1) + i));
    }
    return differences == 0;
  });
}

template <class Slot>
class FieldKernel final : public Kernel {
 public:
  explicit FieldKernel(int field) : field_(field) {}

  void run(KernelCall& call) const override {
    detail::propagate_nulls(call, 1);
    for (int word = 0; word < call.words(); ++word) {
      const uint64_t lanes = call.active[word] & call.out.valid[word];
      const Segment* structs = call.args[0].data<Segment>() + word * 64;
      Slot* const out = call.out.data<Slot>() + word * 64;
      if (lanes == ~0ULL && lie_end_to_end(structs)) {
        const Vector& column = structs->columns[field_];
        std::memmove(out, column.data<Slot>() + structs->start, 64 * sizeof(Slot));
        copy_bits(column.valid, structs->start, call.out.valid, word * 64, 64);
        continue;
      }
      uint64_t nulls = 0;
      for_each_lane(&lanes, 1, [&](int bit) {
        const Vector& column = structs[bit].columns[field_];
        nulls |= uint64_t{!column.is_valid(structs[bit].start)} << bit;
        out[bit] = column.data<Slot>()[structs[bit].start];
      });
      call.out.valid[word] &= ~nulls;
    }
  }

 private:
  int field_;
};

}  // namespace

KernelPtr struct_kernel() { return share_kernel(new StructKernel); }

KernelPtr field_kernel(int field, int width) {
  return with_slot_width(
      width, [=]<class Slot>(Slot) { return share_kernel(new FieldKernel<Slot>(field)); });
}

}  // namespace broadhead
