#include "expr/inner_lanes.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "expr/evaluator.h"
#include "kernels/bits.h"
#include "kernels/scalar_kernel.h"
#include "kernels/slot_width.h"

namespace broadhead {
namespace {

constexpr int64_t kMaxElementsAtOnce = 1 << 20;
// Past this, results that keep what their lanes allocated are left to CPython.
constexpr size_t kMaxKeptBytes = size_t{1} << 30;

// Thrown to the step that encloses a kernel, which starts again with fewer lanes.
struct TooManyElements {
  int lanes_that_fit;
};

// Elements of one outer lane that run in one step.
struct Piece {
  int lane;
  int32_t start, size;
};

struct InnerState : InnerMarks {
  InnerState(const Program& body, const TaskContext& task)
      : evaluator(std::in_place, body, task),
        inputs(body.inputs.size()),
        outputs(body.outputs.size()) {
    for (const Reg input : body.inputs) {
      gathered.push_back(new_vector(storage, body.widths[input], kStepLanes));
    }
  }

  std::optional<Evaluator> evaluator;
  Arena storage, scratch;
  int lanes_at_once = kStepLanes;
  size_t kept_bytes = 0;
  std::vector<Vector> gathered, inputs, outputs;
  std::vector<Piece> pieces;
};

// Pieces mostly lie end to end. If all do, the step reads their slots where they are.
Vector gather_elements(const Vector& segments, const std::vector<Piece>& pieces, Vector to) {
  int64_t at = 0;
  for (size_t next = 0; next < pieces.size();) {
    const Segment first = segments.data<Segment>()[pieces[next].lane];
    const int64_t start = first.start + pieces[next].start;
    int64_t size = 0;
    for (; next < pieces.size(); size += pieces[next++].size) {
      const Segment segment = segments.data<Segment>()[pieces[next].lane];
      if (segment.columns != first.columns || segment.start + pieces[next].start != start + size)
        break;
    }
    char* slots = first.columns->data<char>() + start * to.width;
    copy_bits(first.columns->valid, start, to.valid, at, size);
    if (at == 0 && next == pieces.size()) return {slots, to.valid, to.width};
    std::memcpy(to.data<char>() + at * to.width, slots, size * to.width);
    at += size;
  }
  return to;
}

void repeat_outer(const Vector& from, const std::vector<Piece>& pieces, const Vector& to) {
  static constexpr uint64_t kNoBits[kStepWords] = {};
  std::fill_n(to.valid, kStepWords, ~0ULL);
  with_slot_width(to.width, [&]<class Slot>(Slot) {
    int64_t at = 0;
    for (const Piece& piece : pieces) {
      if (!from.is_valid(piece.lane)) copy_bits(kNoBits, 0, to.valid, at, piece.size);
      std::fill_n(to.data<Slot>() + at, piece.size, Slot(from.data<Slot>()[piece.lane]));
      at += piece.size;
    }
  });
}

Vector gather(const InnerInput& input, const KernelCall& call, const std::vector<Piece>& pieces,
              const Vector& to) {
  const Vector& from = call.args[input.arg];
  if (input.source == InnerInput::Source::Element) return gather_elements(from, pieces, to);
  if (input.source == InnerInput::Source::Outer) {
    repeat_outer(from, pieces, to);
    return to;
  }
  auto* positions = to.data<int32_t>();
  for (const Piece& piece : pieces) {
    std::iota(positions, positions + piece.size, piece.start);
    positions += piece.size;
  }
  return to;
}

class InnerLanesKernel final : public Kernel {
 public:
  InnerLanesKernel(ProgramPtr body, std::vector<InnerInput> inputs, bool gives_numbers)
      : body_(std::move(body)), inputs_(std::move(inputs)), gives_numbers_(gives_numbers) {}

  void run(KernelCall& call) const override {
    if (!call.state) call.state = std::make_unique<InnerState>(*body_, call.task);
    auto& state = static_cast<InnerState&>(*call.state);
    state.lanes_at_once = kStepLanes;
    state.kept_bytes = 0;
    detail::propagate_nulls(call, 1);
    const auto for_each_segment = [&](auto visit) {
      for_each_lane(call.active, call.words(), [&](int lane) {
        if (call.out.is_valid(lane)) visit(lane, call.args[0].data<Segment>()[lane].size);
      });
    };

    int64_t total = 0;
    for_each_segment([&](int, int32_t size) { total += size; });
    if (total > std::numeric_limits<int32_t>::max()) {
      throw unsupported("more than 2,147,483,647 elements in the collections of one batch");
    }
    auto* results = call.arena.allocate<Vector>(body_->outputs.size());
    for (size_t k = 0; k < body_->outputs.size(); ++k) {
      results[k] = new_vector(call.arena, body_->widths[body_->outputs[k]], total);
    }
    call.arena.keep(body_->heap);

    int32_t done = 0, pending = 0;
    for_each_segment([&](int lane, int32_t size) {
      call.out.data<Segment>()[lane] = {results, done + pending, size};
      for (int32_t start = 0; start < size;) {
        const int32_t count = std::min(size - start, kStepLanes - pending);
        state.pieces.push_back({lane, start, count});
        start += count;
        pending += count;
        if (pending == kStepLanes || done + pending == total) {
          run_step(call, state, results, done, pending);
          done += std::exchange(pending, 0);
        }
      }
    });
  }

 private:
  void run_step(KernelCall& call, InnerState& state, const Vector* results, int32_t start,
                int lanes) const {
    for (size_t k = 0; k < inputs_.size(); ++k) {
      state.inputs[k] = gather(inputs_[k], call, state.pieces, state.gathered[k]);
    }
    for (size_t k = 0; k < state.outputs.size(); ++k) state.outputs[k] = advance(results[k], start);
    for (int first = 0; first < lanes;) {
      const int end = std::min(first + state.lanes_at_once, lanes);
      try {
        run_lanes(call, state, first, end);
        first = end;
      } catch (const TooManyElements& limit) {
        state.lanes_at_once = std::min(limit.lanes_that_fit, (end - first + 1) / 2);
        state.evaluator.emplace(*body_, call.task);
      }
      if (state.scratch.bytes() > 0) state.scratch.release();
    }
    state.pieces.clear();
  }

  void run_lanes(KernelCall& call, InnerState& state, int first, int end) const {
    uint64_t active[kStepWords] = {};
    copy_bits(nullptr, 0, active, first, end - first);
    const uint64_t* marked = active;
    if (state.kept_bytes <= kMaxKeptBytes) {
      const size_t before = call.arena.bytes();
      const bool marks = state.evaluator->step(state.inputs.data(), state.outputs.data(), end,
                                               active, gives_numbers_ ? state.scratch : call.arena);
      if (state.lanes_at_once < kStepLanes) state.kept_bytes += call.arena.bytes() - before;
      if (!marks) return;
      marked = state.evaluator->marked();
      state.cause = state.evaluator->take_marks().commonest();
    }
    const Piece* piece = state.pieces.data();
    int piece_end = piece->size;
    for_each_lane(marked, static_cast<int>(word_count(end)), [&](int inner) {
      while (inner >= piece_end) piece_end += (++piece)->size;
      call.give_up(piece->lane);
    });
  }

  ProgramPtr body_;
  std::vector<InnerInput> inputs_;
  bool gives_numbers_;
};

class WholeSegmentKernel final : public Kernel {
 public:
  WholeSegmentKernel(KernelPtr kernel, int sized) : kernel_(std::move(kernel)), sized_(sized) {}

  void run(KernelCall& call) const override {
    uint64_t distinct[kStepWords] = {};
    int64_t elements = 0, count = 0;
    int previous = -1;
    for_each_lane(call.active, call.words(), [&](int lane) {
      if (previous >= 0 && have_same_arguments(call, previous, lane)) return;
      previous = lane;
      distinct[lane / 64] |= 1ULL << lane % 64;
      ++count;
      if (call.args[sized_].is_valid(lane))
        elements += call.args[sized_].data<Segment>()[lane].size;
    });
    if (count > 1 && elements > kMaxElementsAtOnce) {
      throw TooManyElements{std::max(1, static_cast<int>(count * kMaxElementsAtOnce / elements))};
    }
    const uint64_t* all = std::exchange(call.active, distinct);
    kernel_->run(call);
    call.active = all;
    if (std::equal(all, all + call.words(), distinct)) return;
    const auto has = [](const uint64_t* mask, int lane) {
      return mask[lane / 64] >> lane % 64 & 1;
    };
    for_each_lane(all, call.words(), [&](int lane) {
      if (has(distinct, lane)) {
        previous = lane;
      } else if (has(call.given_up, previous)) {
        call.give_up(lane);
      } else if (has(call.failed, previous)) {
        call.fail(lane);
      } else {
        call.out.set(lane, call.out.get(previous));
      }
    });
  }

 private:
  static bool have_same_arguments(const KernelCall& call, int a, int b) {
    return std::all_of(call.args, call.args + call.arg_count, [&](const Vector& arg) {
      const char* slots = arg.data<char>();
      return std::memcmp(slots + a * arg.width, slots + b * arg.width, arg.width) == 0 &&
             arg.is_valid(a) == arg.is_valid(b);
    });
  }

  KernelPtr kernel_;
  int sized_;
};

}  // namespace

KernelPtr inner_lanes_kernel(ProgramPtr body, std::vector<InnerInput> inputs, bool gives_numbers) {
  return share_kernel(new InnerLanesKernel(std::move(body), std::move(inputs), gives_numbers));
}

KernelPtr whole_segment_kernel(KernelPtr kernel, int sized) {
  return share_kernel(new WholeSegmentKernel(std::move(kernel), sized));
}

}  // namespace broadhead
