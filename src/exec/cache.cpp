#include <algorithm>
#include <chrono>
#include <mutex>

#include "exec/batches.h"
#include "exec/held_batch.h"
#include "exec/operators.h"
#include "exec/query.h"
#include "exec/streams.h"
#include "kernels/readahead.h"

namespace broadhead {

using CachedRows = std::shared_ptr<const std::vector<HeldBatches>>;

struct CacheEntry {
  std::timed_mutex filling;  // so that the input runs once, however many queries want it
  std::mutex mutex;          // of the two below
  CachedRows rows;
  bool released = false;
};

namespace {

// With this many for each thread, the last partition to end keeps the others waiting only briefly.
constexpr int kPartitionsPerThread = 32;
constexpr int64_t kLargeBatchBytes = 8 << 20;

// Whether the program itself chose how these rows are partitioned.
bool has_chosen_partitions(const Plan& plan) {
  for (const Plan* node = &plan;; node = node->inputs[0].get()) {
    if (std::holds_alternative<op::Repartition>(node->op)) return true;
    const auto* sort = std::get_if<op::Sort>(&node->op);
    if (sort && sort->partitions > 0) return true;
    if (const auto* range = std::get_if<op::Range>(&node->op)) return range->partitions > 0;
    if (node->inputs.empty()) return false;
  }
}

// Copies the rows into full batches that hold on to nothing else.
HeldBatches pack(Stream& stream, int64_t batch_rows, const Holder& holder) {
  HeldBatches packed;
  Batches pending;
  Amount waiting;
  const auto flush = [&] {
    if (!pending.empty()) packed.push_back(holder.hold(compact(concat(pending))));
    pending.clear();
    waiting = {};
  };
  while (std::optional<Batch> batch = stream.next()) {
    for (int64_t start = 0; start < batch->rows; start += pending.back().rows) {
      if (waiting.rows == batch_rows || waiting.bytes > kLargeBatchBytes) flush();
      pending.push_back(
          slice(*batch, start, std::min(batch->rows - start, batch_rows - waiting.rows)));
      waiting += {pending.back().rows, value_bytes(pending.back())};
    }
  }
  flush();
  return packed;
}

std::vector<HeldBatches> split_evenly(const std::vector<HeldBatches>& partitions, int wanted) {
  size_t total = 0;
  for (const HeldBatches& batches : partitions) total += batches.size();
  const size_t largest = std::max<size_t>(1, total / wanted);
  std::vector<HeldBatches> pieces;
  for (const HeldBatches& batches : partitions) {
    const int count =
        static_cast<int>(std::max<size_t>(1, (batches.size() + largest - 1) / largest));
    for (int piece = 0; piece < count; ++piece) {
      pieces.emplace_back(batches.begin() + split_point(batches.size(), piece, count),
                          batches.begin() + split_point(batches.size(), piece + 1, count));
    }
  }
  return pieces;
}

class Cached final : public Operator {
 public:
  explicit Cached(const Plan& plan)
      : cached_(std::get<op::Cached>(plan.op)), input_plan_(*plan.inputs[0]) {}

  int prepare(QueryContext& query) override {
    CacheEntry& entry = *cached_.entry;
    std::unique_lock filling(entry.filling, std::defer_lock);
    while (!filling.try_lock_for(std::chrono::milliseconds(50))) {
      TaskContext{query}.check_cancelled();
    }
    std::unique_lock lock(entry.mutex);
    rows_ = entry.rows;
    const bool released = entry.released;
    lock.unlock();
    if (released) {
      filling.unlock();
      input_ = build_operator(input_plan_);
      return input_->prepare(query);
    }
    if (!rows_) {
      rows_ = fill(query);
      lock.lock();
      if (!entry.released) entry.rows = rows_;
    }
    return static_cast<int>(rows_->size());
  }

  std::optional<int64_t> known_rows(int partition) const override {
    return rows_ ? amount_of((*rows_)[partition]).rows : input_->known_rows(partition);
  }

  StreamPtr open(int partition, const TaskContext& task) override {
    StreamPtr rows = rows_ ? stream_held((*rows_)[partition], task) : input_->open(partition, task);
    return map_stream(std::move(rows), task,
                      [this, partition, given = size_t{0}](const Batch& batch) mutable {
                        if (rows_ && ++given < (*rows_)[partition].size())
                          expect((*rows_)[partition][given]);
                        return select_columns(batch, cached_.columns);
                      });
  }

 private:
  void expect(const HeldBatch& next) const {
    Readahead& ahead = Readahead::of_this_thread();
    ahead.clear();
    if (!next.in_memory()) return;
    for (const int position : cached_.columns) {
      const Column& column = next.in_memory()->columns[position];
      ahead.add(column.values, column.size * column.width);
      if (!column.type->is_text()) continue;
      // `compact` has laid the text end to end.
      const Text first = column.data<Text>()[0], last = column.data<Text>()[column.size - 1];
      ahead.add(first.data(), last.data() + last.size() - first.data());
    }
  }

  CachedRows fill(QueryContext& query) const {
    const OperatorPtr input = build_operator(input_plan_);
    const int count = input->prepare(query);
    std::vector<HeldBatches> partitions(count);
    const Holder holder(query.settings, MemoryUse::Cache);
    for_each_partition(*input, count, query, [&](PartitionStream& stream) {
      partitions[stream.task().partition] = pack(stream, query.settings.batch_rows, holder);
    });
    if (!has_chosen_partitions(input_plan_)) {
      partitions = split_evenly(partitions, query.settings.threads * kPartitionsPerThread);
    }
    return std::make_shared<const std::vector<HeldBatches>>(std::move(partitions));
  }

  const op::Cached& cached_;
  const Plan& input_plan_;
  CachedRows rows_;
  OperatorPtr input_;  // instead, if the entry was released
};

}  // namespace

OperatorPtr make_cached(const Plan& plan) { return std::make_unique<Cached>(plan); }

std::shared_ptr<CacheEntry> new_cache_entry() { return std::make_shared<CacheEntry>(); }

void release_cache_entry(CacheEntry& entry) {
  const std::lock_guard lock(entry.mutex);
  entry.rows = nullptr;
  entry.released = true;
}

}  // namespace broadhead
