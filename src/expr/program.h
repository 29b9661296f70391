#pragma once

// The one language of built-in expressions and compiled Python functions.
//
// A program is a graph of blocks over registers. A register holds one slot for each lane, and an
// instruction is one kernel call for all the lanes that are in its block. A branch parts them, and
// they meet again where their paths do. Loops, early returns and caught exceptions are all just
// edges, so lanes that mutate their own lists need nothing more than lanes that add numbers.
//
// As a program is built, each register is written by one instruction, or else only by the moves at
// the ends of blocks. In the finished one, those that a move joined may have become one register.

#include <atomic>
#include <vector>

#include "expr/expr.h"
#include "expr/marks.h"

namespace broadhead {

using Reg = int32_t;
using BlockId = int32_t;
constexpr BlockId kNoBlock = -1;

// What a kernel that cannot fail computes, for the few that a scan can reason about. Comparisons
// are IEEE's, on int64_t, double or text.
enum class Meaning : uint8_t { Unknown, Widen, Not, And, Or, Equal, NotEqual, Less, LessOrEqual };

struct Instruction {
  KernelPtr kernel;
  std::vector<Reg> args;
  Reg out = 0;
  // A lane that fails goes to `handler`; without one it raises `error`; without that it is null.
  BlockId handler = kNoBlock;
  ErrorMaker error{};
  Meaning meaning = Meaning::Unknown;
  OriginPtr origin{};  // in a compiled function
};

struct Move {
  Reg to, from;
};

enum class Exit : uint8_t {
  Done,
  Mark,     // CPython has to run these lanes
  Jump,     // to `next`
  IfTrue,   // to `next`; null and false go to `otherwise`
  IfFalse,  // to `next`; null and true go to `otherwise`
  IfNull,
};

struct Block {
  std::vector<Instruction> instructions;
  std::vector<Move> moves;  // after the instructions, in order
  Exit exit = Exit::Done;
  Reg condition = 0;
  BlockId next = kNoBlock, otherwise = kNoBlock;
  OriginPtr origin{};  // of a Mark, unless it is the handler of instructions, which have theirs
};

struct Program {
  std::vector<int> widths;  // of each register's slots
  std::vector<std::pair<Reg, Value>> constants;
  std::vector<Reg> inputs, outputs;
  // Lanes start in the first. Of the blocks where lanes wait, the earliest runs next.
  std::vector<Block> blocks;
  Owner heap;  // of the constants

  // It uses linear algebra, so its results may differ from CPython's by rounding.
  mutable bool may_round = false;
  mutable std::atomic<bool> self_checked = false;
};
using ProgramPtr = std::shared_ptr<const Program>;

class ProgramBuilder {
 public:
  ProgramBuilder();

  Reg input(int width);
  Reg constant(int width, const Value& value);
  // A register for moves to write.
  Reg variable(int width);
  // At most once for a register, and not for an input or a constant.
  void add_output(Reg reg);
  int width(Reg reg) const { return program_->widths[reg]; }
  size_t register_count() const { return program_->widths.size(); }
  // For what constants point to.
  Arena& arena() { return arena_; }

  BlockId new_block();
  // Emits into `block` from now on. Blocks run in the order in which they were entered while empty.
  void enter(BlockId block);
  BlockId current() const { return current_; }
  Block& block(BlockId id) { return program_->blocks[id]; }

  Reg emit(KernelPtr kernel, std::vector<Reg> args, int width, BlockId handler = kNoBlock,
           ErrorMaker error = {});
  void describe_last(Meaning meaning) { block(current_).instructions.back().meaning = meaning; }
  // These end the current block. The moves take effect as if all at once.
  void jump(BlockId target, std::vector<Move> moves = {});
  void branch(Exit test, Reg condition, BlockId next, BlockId otherwise);

  ProgramPtr finish();

 private:
  std::shared_ptr<Program> program_;
  Arena arena_;
  BlockId current_ = 0;
  std::vector<int64_t> rank_;  // of each block
  int64_t last_rank_ = 0;
};

}  // namespace broadhead
