#include "expr/fused_run.h"

#include <algorithm>
#include <unordered_map>

namespace broadhead {
namespace {

// The words of more would not fit the nearest cache.
constexpr size_t kMaxInstructions = 40;

// Brings the slots a few words on, which need not exist, to the nearest cache.
[[gnu::always_inline]] inline void fetch_ahead(const void* slots, int word_bytes) {
  constexpr uintptr_t kWordsAhead = 3;
  const uintptr_t later = reinterpret_cast<uintptr_t>(slots) + kWordsAhead * word_bytes;
  for (int byte = 0; byte < word_bytes; byte += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(later + byte));
  }
}

// With fewer than three lanes, a word is not worth computing whole.
bool is_dense(uint64_t lanes) {
  lanes &= lanes - 1;
  return (lanes & (lanes - 1)) != 0;
}

}  // namespace

void* allocate_register(Arena& arena, int width, int lanes) {
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };
  return arena.allocate<CacheLine>((lanes * width + kGapBytes) / sizeof(CacheLine));
}

struct FusedRun::Usage {
  explicit Usage(const Program& program)
      : registers(program.widths.size()), is_in_loop(program.blocks.size()) {
    for (BlockId id = 0; id < std::ssize(program.blocks); ++id) {
      const Block& block = program.blocks[id];
      const auto note_edge = [&](BlockId target) {
        if (target == kNoBlock || target > id || program.blocks[target].exit == Exit::Mark) return;
        std::fill(is_in_loop.begin() + target, is_in_loop.begin() + id + 1, true);
      };
      for (const Instruction& instruction : block.instructions) {
        for (const Reg reg : instruction.args) ++registers[reg].reads;
        ++registers[instruction.out].writes;
        note_edge(instruction.handler);
      }
      for (const Move& move : block.moves)
        ++registers[move.from].reads, ++registers[move.to].writes;
      if (block.otherwise != kNoBlock) ++registers[block.condition].reads;
      note_edge(block.next);
      note_edge(block.otherwise);
    }
    // The caller does both.
    for (const Reg reg : program.outputs) ++registers[reg].reads, ++registers[reg].writes;
    for (const auto& constant : program.constants) registers[constant.first].is_constant = true;
  }

  struct Register {
    int reads = 0, writes = 0;
    bool is_constant = false;
  };
  std::vector<Register> registers;
  std::vector<bool> is_in_loop;  // by block: whether it can run twice in a step
};

std::vector<std::vector<FusedRun>> FusedRun::find_all(const Program& program, Arena& arena) {
  const Usage usage(program);
  std::vector<std::vector<FusedRun>> runs(program.blocks.size());
  for (size_t id = 0; id < runs.size(); ++id) {
    const std::span<const Instruction> all = program.blocks[id].instructions;
    for (size_t begin = 0, end = 0; begin < all.size(); begin = end = std::max(end, begin + 1)) {
      const size_t limit = std::min(all.size(), begin + kMaxInstructions);
      while (end < limit && all[end].kernel->word_form().run) ++end;
      if (end == begin) continue;
      runs[id].push_back(
          {program, all.subspan(begin, end - begin), usage, !usage.is_in_loop[id], arena});
      runs[id].back().begin = begin;
      runs[id].back().end = end;
    }
  }
  return runs;
}

FusedRun::FusedRun(const Program& program, std::span<const Instruction> instructions,
                   const Usage& usage, bool runs_once, Arena& arena) {
  std::unordered_map<Reg, Word*> words;
  std::unordered_map<Reg, int> reads;
  for (const Instruction& instruction : instructions) {
    Word** const args = arena.allocate<Word*>(instruction.args.size());
    for (Word** arg = args; const Reg reg : instruction.args) {
      ++reads[reg];
      Word*& word = words[reg];
      if (!word) {
        word = arena.allocate<Word>(1);
        const Usage::Register& use = usage.registers[reg];
        const int stride = use.is_constant ? 0 : 64 * program.widths[reg];
        inputs_.push_back({reg, word, stride, use.writes == 0 ? stride : 0});
      }
      *arg++ = word;
    }
    const int width = program.widths[instruction.out];
    void* const slots = std::memset(allocate_register(arena, width, 64), 0, size_t{64} * width);
    Word* const out = words[instruction.out] = new (arena.allocate<Word>(1)) Word{slots, 0};
    steps_.push_back({instruction.kernel->word_form(), instruction.kernel.get(), args, out});
  }
  for (size_t k = 0; k < steps_.size(); ++k) {
    const Reg reg = instructions[k].out;
    if (reads[reg] == usage.registers[reg].reads) continue;
    const bool is_only_writer = runs_once && usage.registers[reg].writes == 1;
    outputs_.push_back({reg, steps_[k].out, steps_[k].out->values,
                        is_only_writer ? nullptr : word_copy(program.widths[reg])});
  }
}

void FusedRun::run(const Vector* registers, int lanes, uint64_t* active, uint64_t* answered) const {
  Readahead& ahead = Readahead::of_this_thread();
  std::fill_n(answered, word_count(lanes), 0);
  for (int word = 0; word < lanes / 64; ++word) {
    if (!is_dense(active[word])) continue;
    answered[word] = run_word(registers, word, active[word], ahead);
    active[word] &= ~answered[word];
  }
}

inline uint64_t FusedRun::run_word(const Vector* registers, int word, uint64_t active,
                                   Readahead& ahead) const {
  const auto slots_of = [=](const Vector& reg) {
    return reg.data<char>() + int64_t{word} * 64 * reg.width;
  };
  for (const Input& input : inputs_) {
    const Vector& reg = registers[input.reg];
    *input.word = {reg.data<char>() + int64_t{word} * input.stride, reg.valid[word]};
    fetch_ahead(input.word->values, input.fetched_bytes);
  }
  const bool is_full = active == ~0ULL;
  for (const Output& output : outputs_) {
    output.word->values = is_full || !output.copy ? slots_of(registers[output.reg]) : output.spare;
  }
  for (const Step& step : steps_) {
    step.form.is_costly ? ahead.fetch<4>() : ahead.fetch<1>();
    if (const uint64_t stopped = step.form.run(*step.kernel, step.args, *step.out, active))
        [[unlikely]] {
      active &= ~stopped;
      if (!active) return 0;
    }
  }
  for (const Output& output : outputs_) {
    const Vector& reg = registers[output.reg];
    fetch_ahead(slots_of(reg), 64 * reg.width);
    reg.valid[word] = (reg.valid[word] & ~active) | (output.word->valid & active);
    if (!is_full && output.copy) output.copy(slots_of(reg), output.spare, active);
  }
  return active;
}

}  // namespace broadhead
