#include <algorithm>

#include "exec/batches.h"
#include "exec/operators.h"
#include "exec/python/group_caller.h"
#include "exec/python/group_operator.h"
#include "exec/python/operators.h"
#include "expr/aggregate.h"

namespace broadhead {
namespace {

struct AggregateCall {
  ExprPtr function;
  std::vector<int> args;  // positions among the values
};

Column built_in_aggregate(const AggregateFunction& function, const Batch& args,
                          std::span<const int32_t> offsets, const TaskContext& task) {
  const std::unique_ptr<Accumulator> accumulator = function.make_accumulator();
  accumulator->resize(std::ssize(offsets) - 1);
  accumulator->update(args, group_of_each_row(offsets).data());
  return accumulator->finish(task);
}

class UdfAggregate final : public GroupOperator {
 public:
  UdfAggregate(std::vector<Side> sides, int key_count, std::vector<const UdfSite*> sites,
               std::vector<AggregateCall> calls)
      : GroupOperator(std::move(sides), key_count, std::move(sites)), calls_(std::move(calls)) {}

 private:
  using Callers = std::unordered_map<const UdfSite*, GroupCaller>;

  Apply start(const TaskContext& task) const override {
    return [this, &task, callers = std::make_shared<Callers>()](const Groups& groups) {
      return apply(groups, *callers, task);
    };
  }

  bool runs_loops(const TaskContext& task) const override {
    return std::ranges::any_of(calls_, [&](const AggregateCall& call) {
      return call.function->udf && has_native_loop(*call.function->udf, task);
    });
  }

  Batch apply(const Groups& groups, Callers& callers, const TaskContext& task) const {
    const auto& [values, offsets] = groups.sides[0];
    Batch result = groups.keys;
    for (const auto& [function, positions] : calls_) {
      const Batch args = select_columns(values.batch, positions);
      if (UdfSite* site = function->udf.get()) {
        const Groups passed{groups.keys, {{{argument_fields(site->arg_types), args}, offsets}}};
        GroupCaller& caller = callers.try_emplace(site, *site, task).first->second;
        result.columns.push_back(caller.aggregate(passed));
      } else {
        result.columns.push_back(built_in_aggregate(*function->aggregate, args, offsets, task));
      }
    }
    return result;
  }

  std::vector<AggregateCall> calls_;
};

}  // namespace

OperatorPtr make_udf_aggregate(const Plan& plan, OperatorPtr input) {
  const auto& [keys, aggregates] = std::get<op::Aggregate>(plan.op);
  Exprs values;
  std::vector<AggregateCall> calls;
  std::vector<const UdfSite*> sites;
  for (const ExprPtr& function : aggregates) {
    AggregateCall& call = calls.emplace_back(AggregateCall{function, {}});
    for (const ExprPtr& arg : function->args) call.args.push_back(find_or_append(values, arg));
    const UdfSite* site = function->udf.get();
    if (site && std::ranges::count(sites, site) == 0) sites.push_back(site);
  }

  Exprs columns = keys;
  columns.insert(columns.end(), values.begin(), values.end());
  std::vector<GroupOperator::Side> sides(1);
  sides[0].source = make_project(columns, *plan.inputs[0], std::move(input));
  for (const ExprPtr& column : columns) sides[0].fields.push_back({column->name, column->type});
  return std::make_unique<UdfAggregate>(std::move(sides), static_cast<int>(keys.size()),
                                        std::move(sites), std::move(calls));
}

}  // namespace broadhead
