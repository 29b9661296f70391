#include "kernels/readahead.h"

#include <algorithm>

namespace broadhead {

Readahead& Readahead::of_this_thread() {
  thread_local Readahead planned;
  return planned;
}

void Readahead::add(const void* start, size_t bytes) {
  // More would push the current batch out of the processor's cache.
  constexpr size_t kMaxBytes = 1 << 20;
  bytes = std::min(bytes, kMaxBytes - bytes_);
  if (count_ == kMaxRanges || bytes == 0) return;
  const auto address = reinterpret_cast<uintptr_t>(start);
  ranges_[count_++] = {address, address + bytes};
  bytes_ += bytes;
}

void read_ahead() { Readahead::of_this_thread().fetch<12>(); }

}  // namespace broadhead
