#pragma once

#include <span>
#include <vector>

#include "expr/program.h"
#include "kernels/masked_copy.h"
#include "kernels/readahead.h"

namespace broadhead {

// Neighbouring instructions that all have a `WordForm`. 64 lanes go through all of them before the
// next 64 start. So what only they read stays in the nearest cache, and the processor overlaps a
// division, a logarithm and the wait for memory. For one thread.
class FusedRun {
 public:
  // Those of each block, which keep their slots on the arena.
  static std::vector<std::vector<FusedRun>> find_all(const Program& program, Arena& arena);

  // Moves the lanes that it answers from `active` to `answered`. It leaves those that stop, those
  // with few neighbours, and those past the last whole word.
  void run(const Vector* registers, int lanes, uint64_t* active, uint64_t* answered) const;

  struct Input {
    Reg reg;
    Word* word;
    int stride;         // in bytes from word to word; 0 for a constant
    int fetched_bytes;  // ahead of each word; 0 for what the program itself writes
  };
  std::span<const Input> inputs() const { return inputs_; }

  // The positions of its instructions in the block.
  size_t begin = 0, end = 0;

 private:
  struct Step {
    WordForm form;
    const Kernel* kernel;
    Word* const* args;
    Word* out;
  };
  struct Output {
    Reg reg;
    Word* word;
    void* spare;    // takes the results first, when some lanes of the register must stay
    WordCopy copy;  // from there; null if no idle lane can need the register
  };
  struct Usage;

  FusedRun(const Program& program, std::span<const Instruction> instructions, const Usage& usage,
           bool runs_once, Arena& arena);
  uint64_t run_word(const Vector* registers, int word, uint64_t active, Readahead& ahead) const;

  std::vector<Step> steps_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

// Room for the slots of a register, aligned for vector instructions.
void* allocate_register(Arena& arena, int width, int lanes);

}  // namespace broadhead
