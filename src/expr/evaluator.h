#pragma once

#include <utility>
#include <vector>

#include "expr/fused_run.h"
#include "expr/program.h"
#include "kernels/task.h"

namespace broadhead {

// The usual lanes in one step: enough to hide the cost of an instruction, and few enough that the
// registers stay in the processor's cache.
constexpr int kStepLanes = 2048, kStepWords = kStepLanes / 64;
// It takes this many to hide the cost of calling a Python function, above all in a worker.
constexpr int kMaxLanes = 8192, kMaxLaneWords = word_count(kMaxLanes);

// Runs one program for one task.
class Evaluator {
 public:
  Evaluator(const Program& program, const TaskContext& task);

  // Runs the lanes that are set in `active`, or all if it is null. The outputs have validity bits,
  // and may point into the arena, the inputs and the program. Returns whether any lane was marked.
  bool step(const Vector* inputs, const Vector* outputs, int lanes, const uint64_t* active,
            Arena& arena);
  // The marked lanes of the last step. Their outputs are not set.
  const uint64_t* marked() const { return marked_; }
  // Why lanes were marked since the last call.
  MarkTally take_marks() { return std::exchange(marks_, {}); }

 private:
  void reserve(int lanes);
  // `Words` is int, or a constant 1: with few lanes, a step's time goes into its control.
  template <class Words>
  void run_blocks(Words words, Arena& arena);
  template <class Words>
  BlockId next_block(Words words);
  template <class Words>
  BlockId leave(const Block& block, Words words);
  template <class Words>
  void send(BlockId block, const uint64_t* lanes, Words words);
  bool run_block(BlockId id, Arena& arena);
  bool run_instructions(BlockId id, size_t begin, size_t end, Arena& arena);
  bool stop_lanes(const Instruction& instruction, const KernelCall& call);
  void mark(const uint64_t* lanes);
  void note_cause(const OriginPtr& origin, std::string_view what, const uint64_t* lanes);
  void note_causes(const Instruction& instruction, const KernelCall& call);

  const Program& program_;
  const TaskContext& task_;
  int capacity_ = 0, lanes_ = 0, words_ = 0;
  Arena storage_;
  std::vector<Vector> registers_, args_;
  std::vector<std::vector<std::unique_ptr<KernelState>>> states_;  // by block and instruction
  std::vector<std::vector<FusedRun>> fused_;  // by block; empty until a step has a whole word

  std::vector<uint64_t> waiting_;  // the lanes at each block
  std::vector<uint64_t> ready_;    // a bit for each block where some lane waits
  uint64_t all_valid_[kMaxLaneWords];
  uint64_t active_[kMaxLaneWords], marked_[kMaxLaneWords];
  uint64_t failed_[kMaxLaneWords] = {}, given_up_[kMaxLaneWords] = {};
  bool any_marked_ = false;
  MarkTally marks_;
};

// The part of a vector that begins at `start`, a multiple of 64.
inline Vector advance(const Vector& vector, int64_t start) {
  return {vector.data<char>() + start * vector.width,
          vector.valid ? vector.valid + start / 64 : nullptr, vector.width};
}

}  // namespace broadhead
