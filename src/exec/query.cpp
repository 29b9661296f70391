#include "exec/query.h"

#include <chrono>
#include <future>

#include "exec/operators.h"
#include "exec/result_rows.h"
#include "exec/streams.h"
#include "exec/thread_pool.h"
#include "io/file_sink.h"

namespace broadhead {
namespace {

constexpr std::chrono::milliseconds kCheckInterval{50};

// The caller's own stack may be too small for a deep plan, and it has interrupts to watch for.
void run_on_engine(QueryContext& query, const Supervision& supervision,
                   const std::function<void()>& work) {
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    const Working working(&supervision.meter.result());
    work();
  });
  std::future<void> done = task->get_future();
  start_on_engine_thread([task] { (*task)(); });
  try {
    while (done.wait_for(kCheckInterval) == std::future_status::timeout) {
      if (supervision.check) supervision.check();
    }
  } catch (...) {
    query.cancelled = true;
    done.wait();
    throw;
  }
  done.get();
}

}  // namespace

std::vector<Batch> run_query(const PlanPtr& plan, QueryContext& query,
                             const Supervision& supervision, ResultForm form) {
  std::vector<Batch> batches;
  run_on_engine(query, supervision, [&] {
    const OperatorPtr root = build_operator(*plan);
    batches = collect_result(*root, root->prepare(query), form, query);
  });
  return batches;
}

int count_partitions(const PlanPtr& plan, QueryContext& query, const Supervision& supervision) {
  int count = 0;
  run_on_engine(query, supervision, [&] { count = build_operator(*plan)->prepare(query); });
  return count;
}

void run_write(const PlanPtr& plan, const WriteRequest& request, QueryContext& query,
               const Supervision& supervision) {
  std::vector<Field> fields;
  for (const Attribute& column : plan->output) {
    fields.push_back({column.name, column.type, column.nullable, column.metadata});
  }
  run_on_engine(query, supervision, [&] {
    const std::unique_ptr<FileSink> sink = open_file_sink(request, fields, query.settings);
    if (!sink) return;
    const OperatorPtr root = build_operator(*plan);
    for_each_partition(*root, root->prepare(query), query, [&](PartitionStream& stream) {
      sink->write([&] { return stream.next(); }, stream.task());
    });
    sink->commit(TaskContext{query});
  });
}

struct QueryCursor::State {
  PlanPtr plan;
  TaskContext task;
  Supervision supervision;
  OperatorPtr root{};
  StreamPtr stream{};
};

QueryCursor::QueryCursor(PlanPtr plan, QueryContext& query, Supervision supervision)
    : state_(new State{std::move(plan), {query}, std::move(supervision)}) {}

QueryCursor::~QueryCursor() {
  run_on_engine(state_->task.query, {state_->supervision.meter}, [&] {
    state_->stream = nullptr;
    state_->root = nullptr;
  });
}

std::optional<Batch> QueryCursor::next() {
  State& state = *state_;
  std::optional<Batch> batch;
  run_on_engine(state.task.query, state.supervision, [&] {
    if (!state.stream) {
      state.root = build_operator(*state.plan);
      const int count = state.root->prepare(state.task.query);
      state.stream = chain_partitions(*state.root, 0, count, count, state.task);
    }
    batch = state.stream->next();
  });
  return batch;
}

}  // namespace broadhead
