#include "expr/lane_caller.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "kernels/bits.h"

namespace broadhead {
namespace {

constexpr int kSelfCheckLanes = 3;
constexpr int32_t kSelfCheckRows = 64;
constexpr int32_t kAllRows = std::numeric_limits<int32_t>::max();
// No program is made for it.
constexpr uint64_t kRareVariant = ~0ULL;

using LaneMask = std::array<uint64_t, kStepWords>;

int lane_count(const Lanes& lanes) { return static_cast<int>(lanes[0].ranges.size()); }

// `range.end` if there is none.
int32_t first_null(const Column& column, RowRange range) {
  for (int32_t row = range.begin; column.valid && row < range.end; row = (row | 63) + 1) {
    if (const uint64_t nulls = ~column.valid[row >> 6] >> (row & 63)) {
      return std::min(range.end, row + std::countr_zero(nulls));
    }
  }
  return range.end;
}

// Beside a null, such an integer gives the column a dtype of its own.
bool has_integer_beyond_double(const Column& column, RowRange range) {
  constexpr int64_t kExact = int64_t{1} << 53;
  bool found = false;
  for (int32_t row = range.begin; column.type->id == TypeId::Long && row < range.end; ++row) {
    const int64_t value = column.data<int64_t>()[row];
    found |= (value > kExact || value < -kExact) && column.is_valid(row);
  }
  return found;
}

void add_null_bit(const LaneRows& part, const Column& column, int input,
                  std::span<uint64_t> variants) {
  const bool in_window = !part.partitions.empty();
  const std::vector<RowRange>& ranges = in_window ? part.partitions : part.ranges;
  uint64_t bit = 0;
  for (size_t lane = 0; lane < ranges.size(); ++lane) {
    const RowRange range = ranges[lane];
    if (!in_window || lane == 0 || range.begin != ranges[lane - 1].begin) {
      // A program sees only its own rows, not the rest of a window's partition.
      bit = first_null(column, range) == range.end ? 0
            : input >= kShiftedLabelsBit || (in_window && has_integer_beyond_double(column, range))
                ? kRareVariant
                : 1ULL << input;
    }
    variants[lane] |= bit;
  }
}

std::vector<uint64_t> variants_of(const Lanes& lanes) {
  std::vector<uint64_t> variants(lane_count(lanes),
                                 uint64_t{!lanes[0].partitions.empty()} << kShiftedLabelsBit);
  int input = 0;
  for (const LaneRows& part : lanes) {
    for (const Column& column : part.rows.columns) {
      if (column.valid && (column.type->is_integer() || column.type->id == TypeId::Boolean)) {
        add_null_bit(part, column, input, variants);
      }
      ++input;
    }
  }
  return variants;
}

// A lane that is cut short keeps a null in every column where it had one, and so its dtypes.
LaneRows select_lanes(const LaneRows& part, std::span<const int32_t> numbers, int32_t most_rows) {
  LaneRows chosen{part.rows, {}};
  std::vector<int32_t> rows;
  for (const int32_t lane : numbers) {
    const RowRange whole = part.ranges[lane];
    const RowRange kept{whole.begin, whole.begin + std::min(whole.size(), most_rows)};
    if (!part.partitions.empty()) {
      chosen.ranges.push_back(kept);
      chosen.partitions.push_back(part.partitions[lane]);
      continue;
    }
    const auto begin = static_cast<int32_t>(rows.size());
    for (int32_t row = kept.begin; row < kept.end; ++row) rows.push_back(row);
    for (const Column& column : part.rows.columns) {
      const int32_t row = kept.end < whole.end ? first_null(column, whole) : whole.end;
      if (row >= kept.end && row < whole.end) rows.push_back(row);
    }
    chosen.ranges.push_back({begin, static_cast<int32_t>(rows.size())});
  }
  if (part.partitions.empty()) chosen.rows = take(part.rows, rows);
  return chosen;
}

Lanes select_lanes(const Lanes& lanes, std::span<const int32_t> numbers, int32_t most_rows) {
  Lanes chosen;
  for (const LaneRows& part : lanes) chosen.push_back(select_lanes(part, numbers, most_rows));
  return chosen;
}

std::vector<Vector> inputs_of(const Lanes& lanes, UdfKind kind, Arena& arena) {
  const int count = lane_count(lanes);
  const int room = static_cast<int>(word_count(count)) * 64;
  std::vector<Vector> inputs;
  for (const LaneRows& part : lanes) {
    for (const Column& column : part.rows.columns) {
      // Results may be these very segments.
      const Vector* flat = new (arena.allocate<Vector>(1)) Vector(column);
      arena.keep(column.storage);
      arena.keep(column.heap);
      auto* segments =
          inputs.emplace_back(new_vector(arena, sizeof(Segment), room)).data<Segment>();
      for (int lane = 0; lane < count; ++lane) {
        segments[lane] = {flat, part.ranges[lane].begin, part.ranges[lane].size()};
      }
    }
  }
  if (is_pandas_aggregate_kind(kind)) {
    auto* labels = inputs.emplace_back(new_vector(arena, sizeof(int64_t), room)).data<int64_t>();
    for (size_t lane = 0; lane < lanes[0].partitions.size(); ++lane) {
      labels[lane] = lanes[0].ranges[lane].begin - lanes[0].partitions[lane].begin;
    }
  }
  return inputs;
}

// As the report counts them: a window's frame is one row, and a key is none.
int64_t rows_of(const Lanes& lanes, int lane) {
  if (!lanes[0].partitions.empty()) return 1;
  return lanes[0].ranges[lane].size() + (lanes.size() > 2 ? lanes[1].ranges[lane].size() : 0);
}

}  // namespace

struct LaneCaller::Results {
  Results(const TypePtr& type, int lanes) : column(new_column(type, lanes, true)) {}

  Column finish() {
    column.heap = arena.release();
    return column;
  }

  Column column;
  Arena arena;
  LaneMask answered{};
};

LaneCaller::LaneCaller(UdfSite& site, const TaskContext& task,
                       std::shared_ptr<CompiledUdf> compiled)
    : site_(site),
      task_(task),
      result_type_(lane_result_type(*site.function)),
      tiering_(site, task, std::move(compiled)) {}

Column LaneCaller::call(const Lanes& lanes, const Interpret& interpret) {
  const int count = lane_count(lanes);
  std::unordered_map<uint64_t, LaneMask> by_variant;
  const std::vector<uint64_t> variants = variants_of(lanes);
  LaneMask* mask = nullptr;
  for (int lane = 0; lane < count; ++lane) {
    if (lane == 0 || variants[lane] != variants[lane - 1]) mask = &by_variant[variants[lane]];
    (*mask)[lane >> 6] |= 1ULL << (lane & 63);
  }
  // Variants that differ only in columns whose dtypes do not matter share a program.
  std::unordered_map<ProgramPtr, LaneMask> by_program;
  for (const auto& [variant, its_lanes] : by_variant) {
    const ProgramPtr program = variant == kRareVariant ? nullptr : tiering_.program(variant);
    if (!program) {
      if (variant != 0 && tiering_.program(0)) note_lanes_without_program(its_lanes.data(), count);
      continue;
    }
    LaneMask& merged = by_program[program];
    for (int word = 0; word < kStepWords; ++word) merged[word] |= its_lanes[word];
  }

  Results results(result_type_, count);
  for (auto& [program, active] : by_program) {
    site_.meter.add(run(program, lanes, active.data(), results));
    for (int word = 0; word < kStepWords; ++word) active[word] &= results.answered[word];
    if (passes_self_check(program, lanes, active.data(), interpret)) continue;
    results.answered = {};
    break;
  }

  std::vector<int32_t> left;
  Tiering::Count rows;
  for (int lane = 0; lane < count; ++lane) {
    const bool is_native = results.answered[lane >> 6] >> (lane & 63) & 1;
    if (!is_native) left.push_back(lane);
    rows.all += rows_of(lanes, lane);
    rows.native += is_native ? rows_of(lanes, lane) : 0;
  }
  tiering_.count({count, count - std::ssize(left)}, rows);
  if (std::ssize(left) == count) return interpret(lanes, left, Place::Worker);
  if (!left.empty()) {
    const Column rest = interpret(select_lanes(lanes, left, kAllRows), left, Place::Worker);
    results.arena.keep(rest.heap);
    for (int64_t k = 0; k < rest.size; ++k) results.column.set(left[k], rest.get(k));
  }
  return results.finish();
}

void LaneCaller::note_lanes_without_program(const uint64_t* lanes, int count) {
  MarkTally marks;
  marks.add({nullptr, "is not compiled for the dtypes that nulls give its integers or booleans"},
            count_bits(lanes, count));
  site_.meter.add(marks);
}

MarkTally LaneCaller::run(const ProgramPtr& program, const Lanes& lanes, const uint64_t* active,
                          Results& results) {
  const UdfMeter::NativeRun timed(site_.meter);
  const std::vector<Vector> inputs = inputs_of(lanes, site_.function->kind, results.arena);
  Evaluator& evaluator = evaluators_.try_emplace(program, *program, task_).first->second;
  evaluator.step(inputs.data(), &results.column, lane_count(lanes), active, results.arena);
  results.arena.keep(program);
  for (int word = 0; word < word_count(lane_count(lanes)); ++word) {
    results.answered[word] |= active[word] & ~evaluator.marked()[word];
  }
  return evaluator.take_marks();
}

bool LaneCaller::passes_self_check(const ProgramPtr& program, const Lanes& lanes,
                                   const uint64_t* answered, const Interpret& interpret) {
  if (program->self_checked) return true;
  const std::vector<int32_t> all = set_bit_positions(answered, lane_count(lanes));
  std::vector<int32_t> numbers;
  for (size_t k = 0; k < all.size(); k += all.size() / kSelfCheckLanes + 1) {
    numbers.push_back(all[k]);
  }
  if (numbers.empty()) return true;

  const Lanes sample = select_lanes(lanes, numbers, kSelfCheckRows);
  Results native(result_type_, lane_count(sample));
  LaneMask active{};
  set_first_bits(active.data(), lane_count(sample));
  run(program, sample, active.data(), native);
  // A lane that was cut short may be marked, and then says nothing.
  const std::vector<int32_t> usable = set_bit_positions(native.answered.data(), lane_count(sample));
  if (usable.empty()) return true;
  for (size_t k = 0; k < usable.size(); ++k) numbers[k] = numbers[usable[k]];
  numbers.resize(usable.size());
  return tiering_.self_check(*program, take(native.finish(), usable), [&] {
    return interpret(select_lanes(sample, usable, kAllRows), numbers, Place::Driver);
  });
}

}  // namespace broadhead
