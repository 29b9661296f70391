#pragma once

// Runs optimised plans. The work is done on the engine's threads while the caller waits, so call
// these without the GIL. Any number of queries may run at once, each with its own context.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "exec/query_meter.h"
#include "io/write_request.h"
#include "kernels/task.h"
#include "plan/plan.h"

namespace broadhead {

// Called on the waiting thread about 20 times a second. If it throws, the query is cancelled, and
// the exception is passed on once every task has stopped.
using InterruptCheck = std::function<void()>;

// What the caller keeps an eye on while it waits.
struct Supervision {
  QueryMeter& meter;
  InterruptCheck check{};
};

// What the program gets: Arrow's columns, a pandas frame made from those, or a Python object for
// each row and value.
enum class ResultForm { Columns, Pandas, Objects };

// The rows in order. No batch is empty. A result that would not fit in memory is refused.
std::vector<Batch> run_query(const PlanPtr& plan, QueryContext& query,
                             const Supervision& supervision, ResultForm form = ResultForm::Columns);
// This runs the shuffles below the plan's last stage.
int count_partitions(const PlanPtr& plan, QueryContext& query, const Supervision& supervision);
void run_write(const PlanPtr& plan, const WriteRequest& request, QueryContext& query,
               const Supervision& supervision);

// A query that computes each batch when it is asked for. `query` and the meter outlive it.
class QueryCursor {
 public:
  QueryCursor(PlanPtr plan, QueryContext& query, Supervision supervision);
  ~QueryCursor();
  std::optional<Batch> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// For `op::Cached`. The first query that reads an entry fills it.
std::shared_ptr<CacheEntry> new_cache_entry();
// Frees the rows for good: a plan that still has the entry runs its input each time.
void release_cache_entry(CacheEntry& entry);

}  // namespace broadhead
