#include "exec/query_meter.h"

#include <algorithm>
#include <utility>

#include "exec/batches.h"
#include "exec/data_movement.h"
#include "expr/udf_meter.h"

namespace broadhead {
namespace {

thread_local OperatorMeter* working_for = nullptr;
thread_local int64_t working_since = 0;

OperatorMeter* switch_to(OperatorMeter* meter) {
  const int64_t now = steady_nanos();
  if (working_for) working_for->nanos += now - working_since;
  working_since = now;
  return std::exchange(working_for, meter);
}

void raise_to(std::atomic<int64_t>& peak, int64_t value) {
  for (int64_t known = peak; known < value && !peak.compare_exchange_weak(known, value);) {
  }
}

class MeteredStream final : public Stream {
 public:
  MeteredStream(OperatorMeter& meter, StreamPtr stream)
      : meter_(meter), stream_(std::move(stream)) {}

  std::optional<Batch> next() override {
    const Working working(&meter_);
    std::optional<Batch> batch = stream_->next();
    if (batch) {
      meter_.rows += batch->rows;
      if (meter_.memory) raise_to(meter_.memory->peak, meter_.memory->held + value_bytes(*batch));
    } else if (!std::exchange(has_ended_, true)) {
      ++meter_.finished_partitions;
    }
    return batch;
  }

 private:
  OperatorMeter& meter_;
  StreamPtr stream_;
  bool has_ended_ = false;
};

class Metered final : public Operator {
 public:
  Metered(OperatorMeter& meter, OperatorPtr inner)
      : meter_(meter), inner_(std::move(inner)), starts_stage_(starts_stage(*meter.plan)) {
    if (starts_stage_) meter.query.expect_stage();
  }

  int prepare(QueryContext& query) override {
    const Working working(&meter_);
    const int count = inner_->prepare(query);
    meter_.partitions = count;
    if (starts_stage_) meter_.expected_rows = all_rows(count).value_or(-1);
    return count;
  }

  StreamPtr open(int partition, const TaskContext& task) override {
    const Working working(&meter_);
    if (starts_stage_) meter_.query.enter_stage(meter_);
    return std::make_unique<MeteredStream>(meter_, inner_->open(partition, task));
  }

  std::optional<int64_t> known_rows(int partition) const override {
    return inner_->known_rows(partition);
  }

 private:
  std::optional<int64_t> all_rows(int partitions) const {
    int64_t total = 0;
    for (int partition = 0; partition < partitions; ++partition) {
      const std::optional<int64_t> rows = known_rows(partition);
      if (!rows || __builtin_add_overflow(total, *rows, &total)) return std::nullopt;
    }
    return total;
  }

  OperatorMeter& meter_;
  OperatorPtr inner_;
  bool starts_stage_;
};

}  // namespace

QueryMeter::QueryMeter() : result_(&add(nullptr, -1)) {}

OperatorMeter& QueryMeter::add(const Plan* plan, int parent) {
  const std::lock_guard lock(mutex_);
  OperatorMeter& meter =
      operators_.emplace_back(*this, plan, static_cast<int>(operators_.size()), parent);
  if (is_profiling) meter.memory = std::make_shared<OperatorMeter::Memory>();
  return meter;
}

std::vector<const OperatorMeter*> QueryMeter::operators() const {
  const std::lock_guard lock(mutex_);
  std::vector<const OperatorMeter*> all;
  for (const OperatorMeter& meter : operators_) all.push_back(&meter);
  return all;
}

void QueryMeter::enter_stage(OperatorMeter& start) {
  const std::lock_guard lock(mutex_);
  if (start.stage == 0) start.stage = ++entered_;
  current_ = &start;
}

std::optional<QueryMeter::Stage> QueryMeter::current_stage() const {
  const std::lock_guard lock(mutex_);
  if (!current_) return std::nullopt;
  const int64_t rows = current_->rows, expected = current_->expected_rows;
  const double share = expected > 0 ? static_cast<double>(rows) / static_cast<double>(expected)
                                    : 1.0 * current_->finished_partitions / current_->partitions;
  return Stage{current_->plan, current_->stage, stages_, rows, std::min(share, 1.0)};
}

Working::Working(OperatorMeter* meter) : outer_(switch_to(meter)) {}
Working::~Working() { switch_to(outer_); }
OperatorMeter* Working::current() { return working_for; }

OperatorPtr make_metered(const Plan& plan, OperatorPtr (*build)(const Plan&)) {
  OperatorMeter& meter = working_for->query.add(&plan, working_for->number);
  const Working working(&meter);
  return std::make_unique<Metered>(meter, build(plan));
}

Owner charge_memory(int64_t bytes) {
  if (!working_for || !working_for->memory) return nullptr;
  const std::shared_ptr<OperatorMeter::Memory> memory = working_for->memory;
  raise_to(memory->peak, memory->held += bytes);
  return {memory.get(), [memory, bytes](const void*) { memory->held -= bytes; }};
}

void charge_spill(int64_t bytes) {
  if (working_for) working_for->spilled_bytes += bytes;
}

}  // namespace broadhead
