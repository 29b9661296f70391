#pragma once

// A kernel that first touches a batch waits for memory, and those after it leave memory idle. So a
// source says what its thread will read next, and kernels fetch a little of that as they go.

#include <cstddef>
#include <cstdint>

namespace broadhead {

class Readahead {
 public:
  static Readahead& of_this_thread();

  void clear() { *this = {}; }
  // The bytes need not stay alive.
  void add(const void* start, size_t bytes);

  // Starts loading some cache lines. Memory delivers about one while 64 lanes are added.
  template <int kLines>
  void fetch() {
    if (current_ == count_) return;
    auto& [next, end] = ranges_[current_];
#pragma GCC unroll 16
    for (uintptr_t line = 0; line < kLines; ++line) {
      __builtin_prefetch(reinterpret_cast<const void*>(next + line * kLineBytes), 0, 2);
    }
    next += kLines * kLineBytes;
    if (next >= end) ++current_;
  }

 private:
  static constexpr uintptr_t kLineBytes = 64;
  static constexpr int kMaxRanges = 16;

  struct Range {
    uintptr_t next, end;
  };
  Range ranges_[kMaxRanges];
  int current_, count_;
  size_t bytes_;
};

// Fetches about as much as memory delivers while a kernel takes 64 lanes one by one.
void read_ahead();

}  // namespace broadhead
