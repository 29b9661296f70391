#include "exec/held_batch.h"

#include <utility>

#include "exec/batches.h"
#include "exec/query_meter.h"
#include "exec/streams.h"

namespace broadhead {

HeldBatch::HeldBatch(Batch batch, std::shared_ptr<SpillFile> file)
    : amount_{batch.rows, value_bytes(batch)}, file_(std::move(file)) {
  if (file_) {
    place_ = file_->write(batch);
    charge_spill(place_.size);
  } else {
    batch_ = std::move(batch);
    charge_ = charge_memory(amount_.bytes);
  }
}

HeldBatches Holder::hold(Stream& stream) const {
  HeldBatches batches;
  while (std::optional<Batch> batch = stream.next()) batches.push_back(hold(std::move(*batch)));
  return batches;
}

std::vector<HeldBatches> hold_partitions(Operator& source, int partition_count,
                                         QueryContext& query) {
  const Holder holder(query.settings);
  std::vector<HeldBatches> partitions(partition_count);
  for_each_partition(source, partition_count, query, [&](PartitionStream& stream) {
    partitions[stream.task().partition] = holder.hold(stream);
  });
  return partitions;
}

OperatorPtr make_held(std::vector<HeldBatches> partitions) {
  struct Held final : Operator {
    int prepare(QueryContext&) override { return static_cast<int>(partitions.size()); }
    std::optional<int64_t> known_rows(int partition) const override {
      return amount_of(partitions[partition]).rows;
    }

    StreamPtr open(int partition, const TaskContext& task) override {
      return stream_held(std::move(partitions[partition]), task);
    }
    std::vector<HeldBatches> partitions;
  };
  auto held = std::make_unique<Held>();
  held->partitions = std::move(partitions);
  return held;
}

Amount amount_of(std::span<const HeldBatch> batches) {
  Amount total;
  for (const HeldBatch& batch : batches) total += batch.amount();
  return total;
}

std::vector<HeldBatches> regroup(std::vector<HeldBatches> partitions, int parts) {
  HeldBatches all = join_partitions(std::move(partitions));
  const auto start = [&](int part) {
    return std::move_iterator(all.begin() + split_point(std::ssize(all), part, parts));
  };
  std::vector<HeldBatches> result;
  for (int part = 0; part < parts; ++part) result.emplace_back(start(part), start(part + 1));
  return result;
}

StreamPtr stream_held(HeldBatches batches, const TaskContext& task) {
  return chain_streams(task, [batches = std::move(batches), &task, index = size_t{0}]() mutable {
    if (index == batches.size()) return StreamPtr();
    const HeldBatch held = std::move(batches[index++]);
    return stream_of({held.load()}, task);
  });
}

StreamPtr stream_held_rows(std::span<const HeldBatch> batches, int64_t start, int64_t end,
                           const TaskContext& task) {
  // Both count from the start of the next batch.
  return make_stream(task, [batches, start, end, next = batches.begin()]() mutable {
    while (next != batches.end() && start >= next->amount().rows) {
      const int64_t skipped = (next++)->amount().rows;
      start -= skipped, end -= skipped;
    }
    if (next == batches.end() || end <= start) return std::optional<Batch>();
    const HeldBatch& held = *next++;
    const int64_t first = std::exchange(start, 0), last = std::min(end, held.amount().rows);
    end -= held.amount().rows;
    return std::optional(slice(held.load(), first, last - first));
  });
}

}  // namespace broadhead
