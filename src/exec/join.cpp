// One input, the build side, is read whole and indexed. The other streams past it and keeps its
// order. A join without keys is the same with a single group of all rows.

#include "exec/batches.h"
#include "exec/data_movement.h"
#include "exec/operators.h"
#include "exec/partitioned_join.h"
#include "exec/streams.h"
#include "plan/row_estimate.h"

namespace broadhead {
namespace {

using op::JoinType;

// An outer, semi or anti join cannot index its smaller side, nor can one that keeps its order. That
// side's keys can still keep most of the other side out of the index.
bool should_narrow_build_side(const JoinSpec& join, const PlanPtr& probe, const PlanPtr& build) {
  if (join.type == JoinType::Full || join.probe.keys.empty()) return false;
  const double rows = estimate_size(build).rows, margin = join.type == JoinType::Inner ? 2 : 1;
  return rows > kCheapBuildRows && estimate_size(probe).rows * margin < rows;
}

// The rows of `input` that have the key of one of some other rows.
class KeyFilter final : public Operator {
 public:
  KeyFilter(OperatorPtr input, const JoinSpec& join, const Batch& keys, const TaskContext& task)
      : input_(std::move(input)), join_(join), index_(keys, join.null_safe, task) {}

  int prepare(QueryContext& query) override { return input_->prepare(query); }

  StreamPtr open(int partition, const TaskContext& task) override {
    return map_stream(input_->open(partition, task), task, [this](Batch batch) {
      std::vector<int32_t> rows = index_.find(select_columns(batch, join_.build.keys));
      int64_t count = 0;
      for (int32_t row = 0; row < batch.rows; ++row) {
        const bool found = rows[row] >= 0;
        rows[count] = row;
        count += found;
      }
      return count == batch.rows ? batch : take(batch, std::span(rows).first(count));
    });
  }

 private:
  OperatorPtr input_;
  const JoinSpec& join_;
  JoinIndex index_;
};

// Replaces `source` by one that also computes the keys.
JoinSide keyed_side(const Exprs& keys, const Plan& plan, OperatorPtr& source) {
  WidenedInput input = widen(keys, plan, std::move(source));
  source = std::move(input.source);
  return {std::move(input.types), std::move(input.positions), plan.output.size()};
}

class Join final : public Operator {
 public:
  Join(const Plan& plan, OperatorPtr left, OperatorPtr right)
      : probe_(std::move(left)), build_(std::move(right)) {
    const auto& join = std::get<op::Join>(plan.op);
    PlanPtr probe_plan = plan.inputs[0], build_plan = plan.inputs[1];
    spec_.type = join.type == JoinType::Right ? JoinType::Left : join.type;
    spec_.swapped = should_build_left(plan);
    spec_.null_safe = join.null_safe;
    spec_.probe = keyed_side(join.left_keys, *probe_plan, probe_);
    spec_.build = keyed_side(join.right_keys, *build_plan, build_);
    if (spec_.swapped) {
      std::swap(spec_.probe, spec_.build);
      std::swap(probe_, build_);
      std::swap(probe_plan, build_plan);
    }
    narrows_ = should_narrow_build_side(spec_, probe_plan, build_plan);
    if (join.condition) {
      std::vector<ColumnId> ids = output_ids(*probe_plan);
      for (const ColumnId id : output_ids(*build_plan)) ids.push_back(id);
      spec_.condition.emplace(join.condition, ids);
    }
  }

  int prepare(QueryContext& query) override {
    if (narrows_) narrow_build_side(query);
    HeldBatches rows = join_partitions(hold_partitions(*build_, build_->prepare(query), query));
    build_ = nullptr;
    if (!fits(amount_of(rows), query.settings)) {
      result_ = make_partitioned_join(spec_, std::move(rows), std::move(probe_));
      return result_->prepare(query);
    }
    const TaskContext task{query};
    Batch all = concat_rows(drain(*stream_held(std::move(rows), task)), spec_.build.types);
    table_.emplace(spec_, std::move(all), task);
    const int count = probe_->prepare(query);
    if (spec_.type != JoinType::Full) return count;
    // Which rows of the build side have no match is known only when all probing is over.
    std::vector<HeldBatches> partitions = hold_partitions(*this, count, query);
    partitions.push_back({Holder(query.settings).hold(table_->unmatched_rows())});
    result_ = make_held(std::move(partitions));
    probe_ = nullptr;
    table_.reset();
    return result_->prepare(query);
  }

  StreamPtr open(int partition, const TaskContext& task) override {
    if (result_) return result_->open(partition, task);
    return table_->probe(probe_->open(partition, task), spec_.type, task);
  }

 private:
  static bool fits(Amount rows, const Settings& settings) {
    const int64_t bytes = JoinTable::bytes_for(rows);
    return has_room(settings, MemoryUse::Piece, bytes) ||
           (bytes <= piece_bytes(settings) && !settings.force_spill);
  }

  void narrow_build_side(QueryContext& query) {
    std::vector<HeldBatches> partitions = hold_partitions(*probe_, probe_->prepare(query), query);
    Amount amount;
    for (const HeldBatches& batches : partitions) amount += amount_of(batches);
    if (fits(amount, query.settings)) {
      Batches keys;
      for (const HeldBatches& batches : partitions) {
        for (const HeldBatch& held : batches)
          keys.push_back(select_columns(held.load(), spec_.probe.keys));
      }
      std::vector<TypePtr> types;
      for (const int key : spec_.probe.keys) types.push_back(spec_.probe.types[key]);
      build_ = std::make_unique<KeyFilter>(std::move(build_), spec_, concat_rows(keys, types),
                                           TaskContext{query});
    }
    probe_ = make_held(std::move(partitions));
  }

  JoinSpec spec_;
  bool narrows_;
  OperatorPtr probe_, build_;
  std::optional<JoinTable> table_;
  OperatorPtr result_;  // instead of the table, if all the joining is done in `prepare`
};

}  // namespace

OperatorPtr make_join(const Plan& plan, OperatorPtr left, OperatorPtr right) {
  return std::make_unique<Join>(plan, std::move(left), std::move(right));
}

}  // namespace broadhead
