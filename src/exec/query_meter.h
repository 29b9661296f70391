#pragma once

// What the operators of one query have done so far. Each thread knows which operator it is working
// for, so the code that holds or spills rows needs no more than a call.

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/operator.h"

namespace broadhead {

struct Plan;
class QueryMeter;

struct OperatorMeter {
  struct Memory {
    std::atomic<int64_t> held = 0, peak = 0;
  };

  OperatorMeter(QueryMeter& query, const Plan* plan, int number, int parent)
      : query(query), plan(plan), number(number), parent(parent) {}

  QueryMeter& query;
  const Plan* const plan;  // null for what takes the query's result
  const int number, parent;
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> nanos = 0;  // of all threads, without the time of its inputs
  std::atomic<int64_t> spilled_bytes = 0;
  std::shared_ptr<Memory> memory;  // only in a profile; cached rows outlive the query

  // Of an operator that starts a stage. The rows are -1 if they are not known.
  std::atomic<int> stage = 0, partitions = 0, finished_partitions = 0;
  std::atomic<int64_t> expected_rows = -1;
};

class QueryMeter {
 public:
  // A stage runs from a source or a shuffle up to the next shuffle.
  struct Stage {
    const Plan* start;
    int number, count;
    int64_t rows;
    double share;  // that is done
  };

  QueryMeter();

  OperatorMeter& result() { return *result_; }
  OperatorMeter& add(const Plan* plan, int parent);
  // The result first, and each operator after the one that reads it.
  std::vector<const OperatorMeter*> operators() const;

  void expect_stage() { ++stages_; }
  void enter_stage(OperatorMeter& start);
  std::optional<Stage> current_stage() const;

 private:
  mutable std::mutex mutex_;
  std::deque<OperatorMeter> operators_;
  OperatorMeter* result_;
  const OperatorMeter* current_ = nullptr;
  std::atomic<int> stages_ = 0;
  int entered_ = 0;
};

// While it lives, this thread works for that operator. With null, it waits.
class Working {
 public:
  explicit Working(OperatorMeter* meter);
  ~Working();
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;

  static OperatorMeter* current();

 private:
  OperatorMeter* outer_;
};

// The operator that `build` makes of `plan`, measured as an input of the current one.
OperatorPtr make_metered(const Plan& plan, OperatorPtr (*build)(const Plan&));
// The bytes count as the current operator's for as long as the result lives.
Owner charge_memory(int64_t bytes);
void charge_spill(int64_t bytes);

}  // namespace broadhead
