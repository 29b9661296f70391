#include "exec/result_rows.h"

#include <algorithm>

#include "exec/batches.h"
#include "exec/memory_budget.h"
#include "exec/query_meter.h"
#include "exec/streams.h"
#include "kernels/error.h"

namespace broadhead {
namespace {

// A result is the program's own memory, so a budget that is small does not refuse a modest one.
constexpr int64_t kAlwaysAllowed = 256 << 20;
// To tell its size, a refused result is counted on until it is so many times too large.
constexpr int64_t kCountedMultiple = 8;
// What CPython takes beyond the values' own bytes.
constexpr int64_t kRowObjectBytes = 100, kValueObjectBytes = 32;
// On the way to pandas a result is held as Arrow, as a frame, and as a copy of that.
constexpr int64_t kPandasCopies = 3;

int64_t result_bytes(const Batch& batch, ResultForm form) {
  if (form == ResultForm::Pandas) {
    const auto is_objects = [](const Column& column) { return column.type->has_heap(); };
    return kPandasCopies * value_bytes(batch) +
           batch.rows * kValueObjectBytes * std::ranges::count_if(batch.columns, is_objects);
  }
  const int64_t objects = kRowObjectBytes + kValueObjectBytes * std::ssize(batch.columns);
  return value_bytes(batch) + (form == ResultForm::Objects ? batch.rows * objects : 0);
}

Error too_large(int64_t rows, int64_t bytes, bool is_whole, const Settings& settings) {
  return {ErrorKind::Runtime, "",
          std::string("The result is too large to bring into memory: ") +
              (is_whole ? "its " : "it has more than ") + std::to_string(rows) +
              (is_whole ? " rows take " : " rows, which take ") + size_text(bytes) +
              ", and spark.broadhead.memory is " + size_text(settings.memory_budget) +
              ". Write it with df.write or to_parquet(), read it in parts with toLocalIterator(), "
              "make it smaller by aggregating or with limit() or head(), or raise that setting."};
}

}  // namespace

std::vector<Batch> collect_result(Operator& source, int partition_count, ResultForm form,
                                  QueryContext& query) {
  const int64_t limit = std::max(query.settings.memory_budget, kAlwaysAllowed);
  std::vector<Batches> partitions(partition_count);
  std::atomic<int64_t> rows = 0, bytes = 0;
  for_each_partition(source, partition_count, query, [&](PartitionStream& stream) {
    while (std::optional<Batch> batch = stream.next()) {
      rows += batch->rows;
      const int64_t total = bytes += result_bytes(*batch, form);
      if (total / kCountedMultiple > limit) throw too_large(rows, total, false, query.settings);
      if (total > limit) continue;
      if (!has_room(query.settings, MemoryUse::Piece)) drop_unused_heap(*batch);
      partitions[stream.task().partition].push_back(std::move(*batch));
    }
  });
  if (bytes > limit) throw too_large(rows, bytes, true, query.settings);
  charge_memory(bytes);
  return join_partitions(std::move(partitions));
}

}  // namespace broadhead
