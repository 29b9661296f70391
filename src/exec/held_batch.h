#pragma once

// Rows that are kept for later: in memory while there is room, and otherwise on disk.

#include <memory>
#include <span>
#include <vector>

#include "exec/memory_budget.h"
#include "exec/operator.h"
#include "exec/spill_file.h"

namespace broadhead {

struct Amount {
  int64_t rows = 0, bytes = 0;

  void operator+=(const Amount& other) { rows += other.rows, bytes += other.bytes; }
};

class HeldBatch {
 public:
  // In memory, or if `file` is given, in that.
  explicit HeldBatch(Batch batch, std::shared_ptr<SpillFile> file = {});

  Amount amount() const { return amount_; }
  // Null if it is on disk.
  const Batch* in_memory() const { return file_ ? nullptr : &batch_; }
  Batch load() const { return file_ ? file_->read(place_) : batch_; }

 private:
  Amount amount_;
  Batch batch_;
  Owner charge_;
  std::shared_ptr<SpillFile> file_;
  SpillFile::Place place_;
};
using HeldBatches = std::vector<HeldBatch>;

// Decides where batches with the same types are held. Many threads may use it at once.
class Holder {
 public:
  Holder(const Settings& settings, MemoryUse use = MemoryUse::Shuffle)
      : settings_(settings), use_(use), file_(std::make_shared<SpillFile>(settings.spill_folder)) {}

  bool has_room() const { return broadhead::has_room(settings_, use_); }
  HeldBatch spill(Batch batch) const { return HeldBatch(std::move(batch), file_); }
  HeldBatch hold(Batch batch) const {
    return HeldBatch(std::move(batch), has_room() ? nullptr : file_);
  }
  HeldBatches hold(Stream& stream) const;

 private:
  const Settings& settings_;
  MemoryUse use_;
  std::shared_ptr<SpillFile> file_;
};

// Reads all the partitions of a prepared operator, in parallel.
std::vector<HeldBatches> hold_partitions(Operator& source, int partition_count,
                                         QueryContext& query);
// Gives the same partitions again.
OperatorPtr make_held(std::vector<HeldBatches> partitions);
Amount amount_of(std::span<const HeldBatch> batches);
// The same batches in the same order, in so many parts of about one length.
std::vector<HeldBatches> regroup(std::vector<HeldBatches> partitions, int parts);
// Lets go of each batch as it is read.
StreamPtr stream_held(HeldBatches batches, const TaskContext& task);
// Rows [start, end) of batches that outlive the stream.
StreamPtr stream_held_rows(std::span<const HeldBatch> batches, int64_t start, int64_t end,
                           const TaskContext& task);

}  // namespace broadhead
