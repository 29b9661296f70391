#pragma once

#include <bit>
#include <memory>

#include "kernels/value.h"

namespace broadhead {

struct TaskContext;

// What a kernel keeps between the steps of one task, such as a random generator.
struct KernelState {
  virtual ~KernelState() = default;
};

// One step of one kernel, over the lanes whose bit is set in `active`. A kernel leaves the other
// lanes of `out` alone. Its arguments and `out` always have validity bits.
struct KernelCall {
  const Vector* args;
  int arg_count;
  Vector out;
  const uint64_t* active;
  int lanes;  // in this step, active or not
  Arena& arena;
  const TaskContext& task;
  std::unique_ptr<KernelState>& state;  // empty at first; the kernel may fill it

  // Lanes with no result. The program decides what a failure means: a null, an error or a Python
  // exception. A lane that was given up has an answer that only CPython can give.
  uint64_t* failed;
  uint64_t* given_up;
  bool any_stopped = false;

  int words() const { return static_cast<int>(word_count(lanes)); }
  void fail(int lane) { stop(failed, lane); }
  void give_up(int lane) { stop(given_up, lane); }

 private:
  void stop(uint64_t* mask, int lane) {
    mask[lane >> 6] |= 1ULL << (lane & 63);
    any_stopped = true;
  }
};

// The 64 lanes of a register that one word of a mask stands for.
struct Word {
  void* values;
  uint64_t valid;
};

// NumPy takes arrays that touch to overlap and leaves its vector path, whose bits may differ. So
// this much lies between the slots of neighbouring registers.
constexpr int kGapBytes = 64;

class Kernel;

// A kernel's form for vector instructions, which has no effect but on `out`. It may read and write
// the idle lanes too. It returns the active lanes that it leaves to `Kernel::run`.
struct WordForm {
  uint64_t (*run)(const Kernel& kernel, Word* const* args, Word& out, uint64_t active) = nullptr;
  bool is_costly = false;  // like a division, rather than an addition
};

// Immutable, and shared by all threads.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(KernelCall& call) const = 0;
  virtual WordForm word_form() const { return {}; }
};
using KernelPtr = std::shared_ptr<const Kernel>;
// Out of line, so that each kernel class does not instantiate its own control block.
KernelPtr share_kernel(const Kernel* kernel);

// One lane's arguments.
struct Row {
  const Vector* args;
  int size;
  int lane;

  bool is_null(int index) const { return !args[index].is_valid(lane); }
  Value operator[](int index) const { return args[index].get(lane); }
  template <class T>
  T get(int index) const {
    return args[index].data<T>()[lane];
  }
};

template <class Visit>
void for_each_lane(const uint64_t* mask, int words, Visit visit) {
  for (int word = 0; word < words; ++word) {
    for (uint64_t bits = mask[word]; bits; bits &= bits - 1) {
      visit(word * 64 + std::countr_zero(bits));
    }
  }
}

}  // namespace broadhead
