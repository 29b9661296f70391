#include "expr/evaluator.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "kernels/bits.h"
#include "kernels/masked_copy.h"
#include "kernels/slot_width.h"

namespace broadhead {
namespace {

// A loop that keeps allocating is left to CPython, which frees as it goes.
constexpr size_t kMaxStepBytes = size_t{256} << 20;

// Returns whether the result has any.
template <class Words>
bool add_lanes(uint64_t* __restrict to, const uint64_t* __restrict lanes, Words words) {
  uint64_t any = 0;
  for (int word = 0; word < words; ++word) any |= to[word] |= lanes[word];
  return any != 0;
}

// Those of 64 lanes, or of as many as there are, that go to the block's `next`.
uint64_t lanes_passing(Exit test, const Vector& condition, int word, int lanes) {
  if (test == Exit::IfNull) return ~condition.valid[word];
  const uint64_t set = pack_flags(condition.data<uint8_t>() + word * 64, lanes - word * 64);
  return condition.valid[word] & (test == Exit::IfTrue ? set : ~set);
}

bool waits_up_to(std::span<const uint64_t> ready, BlockId id) {
  uint64_t any = ready[id / 64] << (63 - id % 64);
  for (const uint64_t word : ready.first(id / 64)) any |= word;
  return any != 0;
}

}  // namespace

Evaluator::Evaluator(const Program& program, const TaskContext& task)
    : program_(program),
      task_(task),
      registers_(program.widths.size()),
      states_(program.blocks.size()),
      ready_(word_count(std::ssize(program.blocks))) {
  std::fill_n(all_valid_, kMaxLaneWords, ~0ULL);
  for (size_t id = 0; id < states_.size(); ++id) {
    states_[id].resize(program.blocks[id].instructions.size());
    for (const Instruction& instruction : program.blocks[id].instructions) {
      args_.resize(std::max(args_.size(), instruction.args.size()));
    }
  }
}

void Evaluator::reserve(int lanes) {
  capacity_ = std::max(static_cast<int>(word_count(lanes)) * 64, capacity_ == 0 ? 0 : kStepLanes);
  waiting_.assign(program_.blocks.size() * (capacity_ / 64), 0);
  // Registers that nothing writes any more need no memory, and those of the caller have it.
  std::vector<bool> needs_none(registers_.size(), true);
  for (const Block& block : program_.blocks) {
    for (const Instruction& instruction : block.instructions) needs_none[instruction.out] = false;
    for (const Move& move : block.moves) needs_none[move.to] = false;
  }
  for (const auto& constant : program_.constants) needs_none[constant.first] = false;

  for (const Reg reg : program_.outputs) needs_none[reg] = true;

  storage_.release();
  if (lanes >= 64) fused_ = FusedRun::find_all(program_, storage_);
  // Idle lanes are computed too, and stale bytes could be slow denormal numbers.
  std::vector<bool> needs_zeros(registers_.size());
  for (const std::vector<FusedRun>& runs : fused_) {
    for (const FusedRun& run : runs) {
      for (const FusedRun::Input& input : run.inputs()) needs_zeros[input.reg] = input.stride > 0;
    }
  }
  for (size_t reg = 0; reg < registers_.size(); ++reg) {
    if (needs_none[reg]) continue;
    const int width = program_.widths[reg];
    void* slots = allocate_register(storage_, width, capacity_);
    if (needs_zeros[reg]) std::memset(slots, 0, size_t{1} * capacity_ * width);
    registers_[reg] = {slots, storage_.allocate<uint64_t>(capacity_ / 64), width};
    std::fill_n(registers_[reg].valid, capacity_ / 64, ~0ULL);
  }
  for (const auto& constant : program_.constants) {
    const Vector& reg = registers_[constant.first];
    if (constant.second.is_null()) std::fill_n(reg.valid, capacity_ / 64, 0);
    with_slot_width(reg.width, [&]<class Slot>(Slot) {
      std::fill_n(reg.data<Slot>(), capacity_, constant.second.as<Slot>());
    });
  }
}

bool Evaluator::step(const Vector* inputs, const Vector* outputs, int lanes, const uint64_t* active,
                     Arena& arena) {
  task_.check_cancelled();
  if (lanes > capacity_) reserve(lanes);
  lanes_ = lanes;
  words_ = static_cast<int>(word_count(lanes));
  for (size_t k = 0; k < program_.inputs.size(); ++k) {
    Vector& reg = registers_[program_.inputs[k]] = inputs[k];
    if (!reg.valid) reg.valid = all_valid_;
  }
  for (size_t k = 0; k < program_.outputs.size(); ++k) registers_[program_.outputs[k]] = outputs[k];
  std::fill_n(marked_, words_, 0);
  any_marked_ = false;

  if (active) {
    std::copy_n(active, words_, active_);
  } else {
    set_first_bits(active_, lanes);
  }
  send(0, active_, words_);
  words_ == 1 ? run_blocks(std::integral_constant<int, 1>(), arena) : run_blocks(words_, arena);
  return any_marked_;
}

template <class Words>
void Evaluator::run_blocks(Words words, Arena& arena) {
  const size_t bytes_before = arena.bytes();
  for (BlockId previous = kNoBlock, id = next_block(words); id != kNoBlock;) {
    if (id <= previous) task_.check_cancelled();
    const Block& block = program_.blocks[id];
    BlockId next = kNoBlock;
    if (id <= previous && arena.bytes() - bytes_before > kMaxStepBytes) {
      mark(active_);
      note_cause(block.instructions.empty() ? nullptr : block.instructions[0].origin,
                 "is in a loop that allocates more than compiled code may", active_);
    } else if (block.instructions.empty() || run_block(id, arena)) {
      next = leave(block, words);
    }
    previous = std::exchange(id, next == kNoBlock ? next_block(words) : next);
  }
}

template <class Words>
BlockId Evaluator::next_block(Words words) {
  for (size_t group = 0; group < ready_.size(); ++group) {
    if (!ready_[group]) continue;
    const auto id = static_cast<BlockId>(group * 64 + std::countr_zero(ready_[group]));
    ready_[group] &= ready_[group] - 1;
    uint64_t* __restrict waiting = &waiting_[static_cast<size_t>(id) * (capacity_ / 64)];
    for (int word = 0; word < words; ++word) active_[word] = std::exchange(waiting[word], 0);
    return id;
  }
  return kNoBlock;
}

// Gives the next block, if the lanes that stay active can go on to it without waiting.
template <class Words>
BlockId Evaluator::leave(const Block& block, Words words) {
  for (const Move& move : block.moves) {
    const Vector to = registers_[move.to], from = registers_[move.from];
    for (int word = 0; word < words; ++word) {
      to.valid[word] = (to.valid[word] & ~active_[word]) | (from.valid[word] & active_[word]);
    }
    copy_masked(to.values, from.values, to.width, active_, lanes_);
  }
  if (block.exit == Exit::Mark) {
    mark(active_);
    if (block.origin) note_cause(block.origin, block.origin->failure, active_);
  }
  if (block.next == kNoBlock) return kNoBlock;

  BlockId next = block.next;
  if (block.exit != Exit::Jump) {
    const Vector condition = registers_[block.condition];
    uint64_t others[kMaxLaneWords], any_taken = 0, any_other = 0;
    for (int word = 0; word < words; ++word) {
      const uint64_t passing =
          active_[word] ? lanes_passing(block.exit, condition, word, lanes_) : 0;
      any_taken |= active_[word] & passing;
      any_other |= others[word] = active_[word] & ~passing;
    }
    if (!any_taken) {
      next = block.otherwise;
    } else if (any_other) {
      send(block.otherwise, others, words);
      for (int word = 0; word < words; ++word) active_[word] &= ~others[word];
    }
  }
  if (!waits_up_to(ready_, next)) return next;
  send(next, active_, words);
  return kNoBlock;
}

template <class Words>
void Evaluator::send(BlockId block, const uint64_t* lanes, Words words) {
  uint64_t* waiting = &waiting_[static_cast<size_t>(block) * (capacity_ / 64)];
  if (add_lanes(waiting, lanes, words)) ready_[block / 64] |= 1ULL << block % 64;
}

void Evaluator::mark(const uint64_t* lanes) { any_marked_ = add_lanes(marked_, lanes, words_); }

void Evaluator::note_cause(const OriginPtr& origin, std::string_view what, const uint64_t* lanes) {
  if (const int64_t count = count_bits(lanes, lanes_)) marks_.add({origin, what}, count);
}

void Evaluator::note_causes(const Instruction& instruction, const KernelCall& call) {
  if (!instruction.origin) return;
  const Block& handler = program_.blocks[instruction.handler];
  if (handler.exit == Exit::Mark && !handler.origin) {
    note_cause(instruction.origin, instruction.origin->failure, failed_);
  }
  const auto* inner = dynamic_cast<const InnerMarks*>(call.state.get());
  const bool is_inside = inner && inner->cause.origin;
  note_cause(is_inside ? inner->cause.origin : instruction.origin,
             is_inside ? inner->cause.what : "", given_up_);
}

// Returns whether any lane reached the end.
inline bool Evaluator::run_block(BlockId id, Arena& arena) {
  size_t done = 0;
  for (const FusedRun& run : fused_.empty() ? std::span<const FusedRun>() : fused_[id]) {
    if (!run_instructions(id, done, run.begin, arena)) return false;
    uint64_t answered[kMaxLaneWords];
    run.run(registers_.data(), lanes_, active_, answered);
    if (std::any_of(active_, active_ + words_, std::identity())) {
      run_instructions(id, run.begin, run.end, arena);
    }
    if (!add_lanes(active_, answered, words_)) return false;
    done = run.end;
  }
  return run_instructions(id, done, program_.blocks[id].instructions.size(), arena);
}

// Returns whether any lane reached the end.
bool Evaluator::run_instructions(BlockId id, size_t begin, size_t end, Arena& arena) {
  std::unique_ptr<KernelState>* state = states_[id].data() + begin;
  const std::span<const Instruction> instructions = program_.blocks[id].instructions;
  for (const Instruction& instruction : instructions.subspan(begin, end - begin)) {
    const auto arg_count = static_cast<int>(instruction.args.size());
    for (int k = 0; k < arg_count; ++k) args_[k] = registers_[instruction.args[k]];
    KernelCall call{args_.data(), arg_count, registers_[instruction.out],
                    active_,      lanes_,    arena,
                    task_,        *state++,  failed_,
                    given_up_};
    instruction.kernel->run(call);
    if (call.any_stopped && !stop_lanes(instruction, call)) return false;
  }
  return true;
}

// Returns whether any lane is left.
bool Evaluator::stop_lanes(const Instruction& instruction, const KernelCall& call) {
  const bool leaves = instruction.handler != kNoBlock;
  if (leaves) {
    send(instruction.handler, failed_, words_);
  } else if (instruction.error) {
    for_each_lane(failed_, words_,
                  [&](int lane) { throw instruction.error({call.args, call.arg_count, lane}); });
  }
  mark(given_up_);
  if (leaves) note_causes(instruction, call);
  uint64_t any = 0;
  for (int word = 0; word < words_; ++word) {
    const uint64_t failed = std::exchange(failed_[word], 0);
    call.out.valid[word] &= ~failed;
    any |= active_[word] &= ~(std::exchange(given_up_[word], 0) | (leaves ? failed : 0));
  }
  return any != 0;
}

}  // namespace broadhead
