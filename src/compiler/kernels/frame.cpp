// What a DataFrame needs beyond the kernels of a Series.

#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/kernels/registry.h"
#include "compiler/kernels/slots.h"
#include "kernels/bits.h"
#include "kernels/scalar_kernel.h"

namespace broadhead::compiler {
namespace {

using Int = int64_t;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Int kMostRows = 1 << 28;

// Unlike a Series, a group of pandas sums by Kahan's method.
struct CompensatedSum {
  void add(double value) {
    const double corrected = value - lost, next = total + corrected;
    lost = next - total - corrected;
    total = next;
  }

  double total = 0, lost = 0;
};

double group_sum(Segment values) {
  CompensatedSum sum;
  for (const double value : slots<double>(values)) {
    if (std::isnan(value)) continue;
    sum.add(value);
    if (std::isnan(sum.lost)) sum.lost = 0;
  }
  return sum.total;
}

Segment group_cumsum(Arena& arena, Segment values) {
  CompensatedSum sum;
  return generate_slots<double>(arena, values.size, [&](int32_t i) {
    const double value = slots<double>(values)[i];
    if (std::isnan(value)) return kNan;
    sum.add(value);
    return sum.total;
  });
}

// By Welford's method.
double group_variance(Segment values, Int ddof) {
  double count = 0, mean = 0, squares = 0;
  for (const double value : slots<double>(values)) {
    if (std::isnan(value)) continue;
    const double before = mean;
    mean += (value - before) / ++count;
    squares += (value - mean) * (value - before);
  }
  return count > static_cast<double>(ddof) ? squares / (count - static_cast<double>(ddof)) : kNan;
}

bool has_null_slot(Segment segment) {
  for (int32_t i = 0; segment.columns->valid && i < segment.size; ++i) {
    if (!segment.columns->is_valid(segment.start + i)) return true;
  }
  return false;
}

// Each position, as many times as its count says.
Checked<Segment> repeat_positions(Arena& arena, Segment counts) {
  const auto times = slots<Int>(counts);
  const Int total = std::accumulate(times.begin(), times.end(), Int{0});
  if (total > kMostRows) return Outcome::GiveUp;
  const Segment result = new_slots(arena, sizeof(Int), total);
  Int* out = slots<Int>(result).data();
  for (int32_t i = 0; i < counts.size; ++i) out = std::fill_n(out, times[i], i);
  return result;
}

// A segment of segments, end to end.
KernelPtr make_flatten(KernelRequest& request) {
  request.result = request.types[0]->element();
  const int width = request.result->element()->slot_width();
  return scalar_kernel([=](Arena& arena, Segment parts) -> Checked<Segment> {
    Int total = 0;
    for (const Segment& part : slots<Segment>(parts)) total += part.size;
    if (total > kMostRows) return Outcome::GiveUp;
    const Segment result = new_slots(arena, width, total, true);
    Int at = 0;
    for (const Segment& part : slots<Segment>(parts)) {
      std::copy_n(part.columns->data<char>() + Int{part.start} * width, Int{part.size} * width,
                  result.columns->data<char>() + at * width);
      copy_bits(part.columns->valid, part.start, result.columns->valid, at, part.size);
      at += part.size;
    }
    return result;
  });
}

}  // namespace

void add_frame_kernels(KernelRegistry& r) {
  r.add("group_sum", "[float] -> float", scalar_kernel<group_sum>());
  r.add("group_cumsum", "[float] -> [float]", scalar_kernel<group_cumsum>());
  r.add("group_variance", "[float] int -> float", scalar_kernel<group_variance>());
  r.add("has_null_slot", "any -> bool", scalar_kernel<has_null_slot>());
  r.add("repeat_positions", "[int] -> [int]", scalar_kernel<repeat_positions>());
  r.add_factory("flatten_segments", "any -> any", make_flatten);
}

}  // namespace broadhead::compiler
