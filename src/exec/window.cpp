#include <algorithm>
#include <array>
#include <utility>

#include "exec/batches.h"
#include "exec/key_ranges.h"
#include "exec/operators.h"
#include "exec/ordered_windows.h"
#include "exec/python/group_size.h"
#include "exec/python/operators.h"
#include "exec/shuffle.h"
#include "exec/streams.h"
#include "exec/window_functions.h"
#include "workers/driver_python.h"

namespace broadhead {
namespace {

Grouping group_in_order(const Batch& keys, const TaskContext& task) {
  GroupTable table(types_of(keys.columns));
  std::vector<int32_t> groups(keys.rows);
  table.insert(keys.columns, keys.rows, groups.data());
  return order_groups(table, task).arrange(groups);
}

class Window final : public Operator {
 public:
  Window(const Plan& plan, OperatorPtr input)
      : functions_(std::get<op::Window>(plan.op).functions),
        spec_(*functions_[0]->window),
        columns_(plan.inputs[0]->output.size()) {
    Exprs exprs = spec_.partition;
    for (const SortKey& key : spec_.order) exprs.push_back(key.expr);
    for (const ExprPtr& function : functions_) {
      exprs.insert(exprs.end(), function->args.begin(), function->args.end());
    }
    input_ = widen(exprs, *plan.inputs[0], std::move(input));
    const std::span<const int> positions = input_.positions;
    partition_keys_ = positions.first(spec_.partition.size());
    operands_ = positions.subspan(partition_keys_.size());
    order_ = key_order(spec_.order, operands_);
  }

  int prepare(QueryContext& query) override {
    const ShuffleInput input{
        input_.source.get(), input_.types, {partition_keys_.begin(), partition_keys_.end()}};
    const int wanted = first_udf() ? kCostlyPartitionsPerThread * query.settings.threads : 1;
    shuffle_.emplace(std::vector{input}, query, kPartitionRows, wanted);
    input_.source = nullptr;
    return shuffle_->partitions();
  }

  StreamPtr open(int partition, const TaskContext& task) override {
    KeyRanges ranges(shuffle_->partition(partition), ascending_by(partition_keys_), task);
    return chain_streams(task, [this, &task, ranges = std::move(ranges)]() mutable {
      const std::optional<KeyRange> range = ranges.next();
      if (!range) return StreamPtr();
      const BucketRange& rows = range->sides[0];
      return range->is_oversized ? over_one_partition(rows, task) : over_all(rows.read(), task);
    });
  }

 private:
  const UdfSite* first_udf() const {
    for (const ExprPtr& function : functions_) {
      if (function->udf) return function->udf.get();
    }
    return nullptr;
  }

  // `rows` has the key of each partition where that starts.
  void note_sizes(const Batch& rows, std::span<const int32_t> partitions) const {
    if (!first_udf()) return;
    const Batch keys = select_columns(rows, partition_keys_);
    const GroupSizes sizes = GroupSizes::of(
        static_cast<int32_t>(partitions.size()) - 1,
        [&](int32_t k) { return partitions[k + 1] - partitions[k]; },
        [&](int32_t k) { return slice(keys, partitions[k], 1); });
    for (const ExprPtr& function : functions_) {
      if (function->udf) function->udf->meter.add(sizes);
    }
  }

  // A column for each function. The rows are in order, and need only the columns of `operands_`.
  Batch compute(const Batch& batch, std::vector<int32_t> partitions,
                const TaskContext& task) const {
    const WindowRows rows{std::move(partitions), sort_columns(order_, batch)};
    Batch result{{}, batch.rows};
    for (size_t first = order_.size(); const ExprPtr& function : functions_) {
      task.check_cancelled();
      const Batch args = select_columns(batch, operands_.subspan(first, function->args.size()));
      first += function->args.size();
      result.columns.push_back(function->udf         ? call_window_udf(*function, args, rows, task)
                               : function->aggregate ? window_aggregate(*function, args, rows, task)
                                                     : window_function(*function, args, rows));
    }
    return result;
  }

  Batch with_results(Batch batch, const Batch& results) const {
    batch.columns.resize(columns_);
    batch.columns.insert(batch.columns.end(), results.columns.begin(), results.columns.end());
    return batch;
  }

  StreamPtr over_all(Batch batch, const TaskContext& task) const {
    Grouping grouping = group_in_order(select_columns(batch, partition_keys_), task);
    sort_segments(sort_columns(order_, batch), grouping.order, grouping.offsets, task);
    batch = take(batch, grouping.order);
    note_sizes(batch, grouping.offsets);
    return stream_of({with_results(batch, compute(batch, std::move(grouping.offsets), task))},
                     task);
  }

  // Only what the functions read is brought into memory. The rest of each row joins it afterwards.
  StreamPtr over_one_partition(const BucketRange& rows, const TaskContext& task) const {
    std::vector<int> needed(operands_.begin(), operands_.end());
    std::ranges::sort(needed);
    needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
    check_partition_rows(rows.amount().rows);
    if (const UdfSite* udf = first_udf()) check_size(*udf, rows, needed, task);

    const Holder holder(task.query.settings);
    HeldBatches held;
    Batches parts;
    for (const StreamPtr sorted = stream_sorted(rows, order_, task); auto batch = sorted->next();) {
      if (parts.empty())
        note_sizes(*batch, std::array{0, static_cast<int32_t>(rows.amount().rows)});
      parts.push_back(compact(select_columns(*batch, needed)));
      held.push_back(holder.hold(std::move(*batch)));
    }
    const Batch narrow = concat(std::exchange(parts, {}));
    Batch operands{std::vector<Column>(input_.types.size()), narrow.rows};
    for (size_t k = 0; k < needed.size(); ++k) operands.columns[needed[k]] = narrow.columns[k];
    Batch results = compute(operands, {0, static_cast<int32_t>(narrow.rows)}, task);
    return map_stream(stream_held(std::move(held), task), task,
                      [this, results = std::move(results), done = int64_t{0}](Batch batch) mutable {
                        const Batch part = slice(results, done, batch.rows);
                        done += batch.rows;
                        return with_results(std::move(batch), part);
                      });
  }

  void check_size(const UdfSite& udf, const BucketRange& rows, std::span<const int> needed,
                  const TaskContext& task) const {
    const Settings& settings = task.query.settings;
    const Amount whole = rows.amount();
    if (whole.bytes <= max_group_bytes(settings)) return;
    int64_t bytes = 0;
    Batch key;
    for (const StreamPtr all = rows.stream(task); const auto batch = all->next();) {
      bytes += value_bytes(select_columns(*batch, needed));
      key = select_columns(*batch, partition_keys_);
    }
    if (bytes <= max_group_bytes(settings)) return;
    throw group_too_large(partition_keys_.empty()
                              ? "The only partition of the window"
                              : "The partition with key " + describe_row(key, 0) + " of the window",
                          udf.function->name, whole.rows, bytes, settings);
  }

  const Exprs& functions_;
  const WindowSpec& spec_;
  size_t columns_;
  WidenedInput input_;
  std::span<const int> partition_keys_;
  std::span<const int> operands_;  // the order's keys, then each function's arguments
  KeyOrder order_;
  std::optional<Shuffle> shuffle_;
};

}  // namespace

OperatorPtr make_window(const Plan& plan, OperatorPtr input) {
  const auto& window = std::get<op::Window>(plan.op);
  const Expr& first = *window.functions[0];
  const bool moves_rows = !first.window->partition.empty() || !first.window->order.empty();
  if (!moves_rows && window.functions.size() == 1 && first.op == "row_number") {
    return make_row_numbers(first.type, std::move(input));
  }
  if (can_slide(window)) return make_sliding_window(plan, std::move(input));
  if (moves_rows && window.keeps_order) return make_window_in_place(plan, std::move(input));
  return std::make_unique<Window>(plan, std::move(input));
}

}  // namespace broadhead
