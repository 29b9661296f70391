#include "expr/udf_call.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "expr/evaluator.h"
#include "expr/tiering.h"
#include "kernels/bits.h"
#include "kernels/relocation.h"

namespace broadhead {
namespace {

constexpr int kSelfCheckRows = 16;

// Some lanes of a register. The column owns nothing that its slots point to.
Column take_lanes(const Vector& reg, const TypePtr& type, int lanes,
                  std::span<const int32_t> chosen) {
  Column column{reg, type, lanes, {}, {}};
  if (std::ssize(chosen) < lanes) column = take(column, chosen);
  if (null_count(column) == 0) column.valid = nullptr;
  return column;
}

constexpr size_t kCachedBytes = 140 << 10;
constexpr int kFewestLanes = 128;
// A function that allocates no more for a row is not worth cleaning up after.
constexpr size_t kLeanBytes = 64;

class RowUdfState : public KernelState {
 public:
  RowUdfState(UdfSite& site, const TaskContext& task)
      : site_(site), tiering_(site, task, compiled_form(site, task)) {}

  void run(KernelCall& call) {
    uint64_t left[kMaxLaneWords];
    std::copy_n(call.active, call.words(), left);
    if (const ProgramPtr program = tiering_.program(0)) run_native(program, call, left);

    const std::vector<int32_t> lanes = set_bit_positions(left, call.lanes);
    const int64_t rows = count_bits(call.active, call.lanes);
    const Tiering::Count count{rows, rows - std::ssize(lanes)};
    tiering_.count(count, count);
    const auto most = static_cast<size_t>(call.task.query.settings.python_batch_rows);
    for (size_t start = 0; start < lanes.size(); start += most) {
      const auto chosen = std::span(lanes).subspan(start, std::min(most, lanes.size() - start));
      const Column results =
          call.task.query.python->call_in_worker(site_, arguments(call, chosen), call.task);
      call.arena.keep(results.heap);
      if (results.size == call.lanes) {
        std::memcpy(call.out.values, results.values, results.size * results.width);
        copy_bits(results.valid, 0, call.out.valid, 0, results.size);
        continue;
      }
      for (int64_t row = 0; row < results.size; ++row) call.out.set(chosen[row], results.get(row));
    }
  }

 private:
  Batch arguments(const KernelCall& call, std::span<const int32_t> chosen) const {
    Batch args{.columns = {}, .rows = std::ssize(chosen)};
    for (int k = 0; k < call.arg_count; ++k) {
      args.columns.push_back(take_lanes(call.args[k], site_.arg_types[k], call.lanes, chosen));
    }
    return args;
  }

  // Returns how many lanes it ran: so many that what they allocate stays in the processor's cache.
  int run_step(KernelCall& call, int start, uint64_t* answered) {
    const int lanes = std::min(step_lanes_, call.lanes - start),
              words = static_cast<int>(word_count(lanes));
    inputs_.resize(call.arg_count);
    for (int k = 0; k < call.arg_count; ++k) inputs_[k] = advance(call.args[k], start);
    const Vector out = advance(call.out, start);
    const uint64_t* active = call.active + start / 64;
    answered += start / 64;

    // Unless the function is lean, only the results outlive the step, and garbage never piles up.
    const Type& type = *site_.function->result_type;
    const bool is_lean = type.has_heap() && most_bytes_per_lane_.value_or(SIZE_MAX) <= kLeanBytes;
    Arena scratch;
    Arena& arena = is_lean ? call.arena : scratch;
    const size_t before = arena.used_bytes();
    evaluator_->step(inputs_.data(), &out, lanes, active, arena);
    const size_t bytes = arena.used_bytes() - before;
    for (int word = 0; word < words; ++word)
      answered[word] = active[word] & ~evaluator_->marked()[word];
    is_lean ? arena.keep(program_) : relocate_slots(call.arena, type, out, answered, words);
    most_bytes_per_lane_ = std::max(most_bytes_per_lane_.value_or(0), bytes / lanes);
    if (bytes > kCachedBytes) step_lanes_ = std::max(step_lanes_ / 2, kFewestLanes);
    return lanes;
  }

  // Clears the lanes that it answered from `left`.
  void run_native(const ProgramPtr& program, KernelCall& call, uint64_t* left) {
    if (program != program_) {
      evaluator_ = std::make_unique<Evaluator>(*program, call.task);
      program_ = program;
    }
    uint64_t answered[kMaxLaneWords];
    {
      const UdfMeter::NativeRun timed(site_.meter);
      for (int start = 0; start < call.lanes;) start += run_step(call, start, answered);
    }
    site_.meter.add(evaluator_->take_marks());
    const TypePtr& type = site_.function->result_type;

    if (!program->self_checked) {
      const std::vector<int32_t> lanes = set_bit_positions(answered, call.lanes);
      std::vector<int32_t> sample;
      for (size_t i = 0; i < lanes.size(); i += lanes.size() / kSelfCheckRows + 1) {
        sample.push_back(lanes[i]);
      }
      if (sample.empty()) return;
      const auto in_cpython = [&] {
        return call.task.query.python->call_here(site_, arguments(call, sample), call.task);
      };
      if (!tiering_.self_check(*program, take_lanes(call.out, type, call.lanes, sample),
                               in_cpython))
        return;
    }
    for (int word = 0; word < call.words(); ++word) left[word] &= ~answered[word];
  }

  UdfSite& site_;
  Tiering tiering_;
  ProgramPtr program_;
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<Vector> inputs_;
  int step_lanes_ = kStepLanes;
  std::optional<size_t> most_bytes_per_lane_;
};

class RowUdfKernel final : public Kernel {
 public:
  explicit RowUdfKernel(std::shared_ptr<UdfSite> site) : site_(std::move(site)) {}

  void run(KernelCall& call) const override {
    if (!call.state) call.state = std::make_unique<RowUdfState>(*site_, call.task);
    static_cast<RowUdfState&>(*call.state).run(call);
  }

 private:
  std::shared_ptr<UdfSite> site_;
};

}  // namespace

KernelPtr row_udf_kernel(std::shared_ptr<UdfSite> site) {
  return share_kernel(new RowUdfKernel(std::move(site)));
}

}  // namespace broadhead
