#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace broadhead {

// Keeps some memory alive.
using Owner = std::shared_ptr<const void>;

// Uninitialised, 64-byte aligned memory from Arrow's pool.
std::shared_ptr<std::byte> allocate(size_t bytes);
// One owner for several. Empty and repeated ones are dropped.
Owner join_owners(std::vector<Owner> owners);

// Bump allocation for what slots point to. For one thread at a time.
class Arena {
 public:
  template <class T>
  T* allocate(size_t count) {
    T* start = reserve<T>(count);
    next_ = reinterpret_cast<uintptr_t>(start + count);
    return start;
  }

  // Room for a result whose size is known only once it is written. End with `commit`, with no
  // other allocation in between.
  template <class T>
  T* reserve(size_t count) {
    uintptr_t start = (next_ + alignof(T) - 1) & ~(alignof(T) - 1);
    if (start + count * sizeof(T) >= end_) start = grow(count * sizeof(T));
    return reinterpret_cast<T*>(start);
  }
  void commit(const void* end) { next_ = reinterpret_cast<uintptr_t>(end); }

  // Makes `owner` live as long as this arena's memory.
  void keep(Owner owner);
  // Hands over everything allocated and kept so far, and starts afresh.
  Owner release();
  size_t bytes() const { return bytes_; }
  // Without the room that is left.
  size_t used_bytes() const { return bytes_ - (end_ - next_); }

 private:
  uintptr_t grow(size_t bytes);

  uintptr_t next_ = 0, end_ = 0;
  size_t bytes_ = 0;
  std::vector<Owner> blocks_;
};

}  // namespace broadhead
