#include "exec/python/group_operator.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "exec/batches.h"
#include "exec/key_ranges.h"
#include "exec/python/frame_fields.h"
#include "exec/python/group_size.h"
#include "exec/python/group_steps.h"
#include "exec/python/row_queue.h"
#include "exec/streams.h"
#include "expr/evaluator.h"
#include "workers/driver_python.h"

namespace broadhead {
namespace {

// A compiled loop costs about as much for several groups as for one, so large ones go together.
constexpr int kPartitionsMergedForLoops = 4;
constexpr int64_t kBytesForLoops = 16 << 20;

Groups joined(const std::vector<Groups>& parts) {
  Batches keys;
  for (const Groups& part : parts) keys.push_back(part.keys);
  Groups all{concat(keys), {}};
  for (size_t k = 0; k < parts[0].sides.size(); ++k) {
    Batches rows;
    std::vector<int32_t> offsets = {0};
    for (const Groups& part : parts) {
      const GroupedRows& side = part.sides[k];
      rows.push_back(side.rows.batch);
      const int32_t before = offsets.back();
      for (const int32_t end : std::span(side.offsets).subspan(1)) offsets.push_back(before + end);
    }
    all.sides.push_back({{parts[0].sides[k].rows.fields, concat(rows)}, std::move(offsets)});
  }
  return all;
}

using NextGroups = std::function<std::optional<Groups>()>;

NextGroups in_large_steps(NextGroups next, const Settings& settings) {
  const int64_t most_bytes =
      std::min({kBytesForLoops, settings.python_batch_bytes, max_group_bytes(settings)});
  return [next = std::move(next), most_bytes, waiting = std::optional<Groups>()]() mutable {
    std::vector<Groups> parts;
    for (int64_t count = 0, bytes = 0;;) {
      if (!waiting) waiting = next();
      if (!waiting) break;
      count += waiting->keys.rows;
      bytes += byte_size(*waiting);
      if (!parts.empty() && (count > kStepLanes || bytes > most_bytes)) break;
      parts.push_back(*std::exchange(waiting, std::nullopt));
    }
    return parts.empty() ? std::nullopt : std::optional(joined(parts));
  };
}

}  // namespace

class GroupOperator::Partition {
 public:
  Partition(const GroupOperator& owner, int partition, const TaskContext& task)
      : owner_(owner),
        task_(task),
        settings_(task.query.settings),
        ranges_(owner.shuffle_->partition(partition),
                ascending_by(first_positions(owner.key_count_)), task) {}

  std::optional<Groups> next() {
    std::optional<Groups> groups = steps_ ? steps_->next() : std::nullopt;
    while (!groups && load()) groups = steps_->next();
    return groups;
  }

 private:
  // Reads the next range of keys, and numbers its groups in their order.
  bool load() {
    steps_.reset();
    const std::optional<KeyRange> range = ranges_.next();
    if (!range) return false;
    if (range->is_oversized) check_size(*range);
    const int key_count = owner_.key_count_;
    GroupTable table(field_types(std::span(owner_.sides_[0].fields).first(key_count)));
    std::vector<std::vector<int32_t>> ids;
    std::vector<GroupSteps::Side> sides;
    for (const BucketRange& side : range->sides) {
      Batch rows = side.read();
      // An oversized range has one key.
      const int64_t keyed = range->is_oversized ? std::min<int64_t>(rows.rows, 1) : rows.rows;
      table.insert(std::span(rows.columns).first(key_count), keyed, ids.emplace_back(keyed).data());
      rows.columns.erase(rows.columns.begin(), rows.columns.begin() + key_count);
      const std::vector<Field>& fields = owner_.sides_[sides.size()].fields;
      sides.push_back({{{fields.begin() + key_count, fields.end()}, std::move(rows)}, {}});
    }
    const GroupOrder order = order_groups(table, task_);
    for (size_t k = 0; k < sides.size(); ++k) {
      const auto rows = static_cast<int32_t>(sides[k].rows.batch.rows);
      sides[k].grouping = table.size() == 1 ? Grouping{{}, {0, rows}} : order.arrange(ids[k]);
    }
    steps_.emplace(take(Batch{table.keys(), table.size()}, order.groups), std::move(sides),
                   settings_);
    const GroupSizes sizes = steps_->sizes();
    for (const UdfSite* site : owner_.sites_) site->meter.add(sizes);
    return true;
  }

  void check_size(const KeyRange& group) const {
    if (group.amount.bytes <= max_group_bytes(settings_)) return;
    for (const BucketRange& side : group.sides) {
      if (const std::optional<Batch> rows = side.stream(task_)->next()) {
        const Batch key = select_columns(*rows, first_positions(owner_.key_count_));
        throw group_too_large("The group with key " + describe_row(key, 0),
                              owner_.sites_[0]->function->name, group.amount.rows,
                              group.amount.bytes, settings_);
      }
    }
  }

  const GroupOperator& owner_;
  const TaskContext& task_;
  const Settings& settings_;
  KeyRanges ranges_;
  std::optional<GroupSteps> steps_;
};

int GroupOperator::prepare(QueryContext& query) {
  std::vector<ShuffleInput> inputs;
  const std::vector<int> keys = first_positions(key_count_);
  for (const Side& side : sides_)
    inputs.push_back({side.source.get(), field_types(side.fields), keys});
  shuffle_.emplace(inputs, query, kPartitionRows,
                   kCostlyPartitionsPerThread * query.settings.threads);
  for (Side& side : sides_) side.source = nullptr;
  merged_ = runs_loops(TaskContext{query}) ? kPartitionsMergedForLoops : 1;
  return (shuffle_->partitions() + merged_ - 1) / merged_;
}

StreamPtr GroupOperator::open(int partition, const TaskContext& task) {
  NextGroups next = [this, &task, unread = partition * merged_,
                     end = std::min((partition + 1) * merged_, shuffle_->partitions()),
                     source = std::shared_ptr<Partition>()]() mutable {
    std::optional<Groups> groups = source ? source->next() : std::nullopt;
    while (!groups && unread < end) {
      source = std::make_shared<Partition>(*this, unread++, task);
      groups = source->next();
    }
    return groups;
  };
  if (merged_ > 1) next = in_large_steps(std::move(next), task.query.settings);
  StreamPtr results = make_stream(task, [apply = start(task), next = std::move(next)] {
    const std::optional<Groups> groups = next();
    return groups ? std::optional(apply(*groups)) : std::nullopt;
  });
  return in_engine_batches(std::move(results), task);
}

}  // namespace broadhead
