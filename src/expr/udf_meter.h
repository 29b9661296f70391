#pragma once

// What a Python function has done at one place in a plan.

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "expr/marks.h"
#include "kernels/column.h"

namespace broadhead {

// While it is set, queries also take the measurements that are too costly to take always.
extern std::atomic<bool> is_profiling;

int64_t steady_nanos();

struct GroupSizes {
  struct Group {
    int64_t rows;
    Batch key;  // one row
  };

  static GroupSizes of(int32_t count, const std::function<int64_t(int32_t)>& rows_of,
                       const std::function<Batch(int32_t)>& key_of);
  void add(const GroupSizes& other);

  std::array<int64_t, 34> counts{};  // by the bit width of a group's number of rows
  int64_t rows = 0;
  std::vector<Group> largest;  // a few, the largest first
};

struct UdfFigures {
  int64_t rows = 0, native_rows = 0;
  int64_t worker_nanos = 0, native_nanos = 0;
  MarkTally marks{};
  GroupSizes groups{};
};

// Many threads may use it at once.
class UdfMeter {
 public:
  // Adds its own lifetime to the native time, in a profile.
  class NativeRun {
   public:
    explicit NativeRun(UdfMeter& meter)
        : meter_(meter), start_(is_profiling ? steady_nanos() : 0) {}
    ~NativeRun() {
      if (start_ != 0) meter_.native_nanos_ += steady_nanos() - start_;
    }

   private:
    UdfMeter& meter_;
    int64_t start_;
  };

  // The native rows are those that CPython did not have to run.
  void add_rows(int64_t rows, int64_t native_rows = 0) {
    rows_ += rows, native_rows_ += native_rows;
  }
  void add_worker_time(int64_t nanos) { worker_nanos_ += nanos; }
  void add(const MarkTally& marks);
  void add(const GroupSizes& groups);

  // Since the last `end_query`.
  int64_t recent_worker_nanos() const { return worker_nanos_; }
  // Gives what was added since the last call.
  UdfFigures end_query();
  // Of all queries, but for the groups, which are those of the latest.
  UdfFigures total() const;

 private:
  std::atomic<int64_t> rows_ = 0, native_rows_ = 0, worker_nanos_ = 0, native_nanos_ = 0;
  mutable std::mutex mutex_;  // of the rest
  MarkTally marks_;
  GroupSizes groups_;
  UdfFigures earlier_;
};

}  // namespace broadhead
