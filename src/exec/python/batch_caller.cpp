#include "exec/python/batch_caller.h"

#include <numeric>

#include "workers/pool.h"

namespace broadhead {
namespace {

Column as_structs(const TypePtr& type, std::span<const Column> fields, int64_t rows) {
  std::vector<int32_t> one_each(rows + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  return nest(type, {fields.begin(), fields.end()}, one_each);
}

Batch with_structs_spread(const Batch& args) {
  Batch spread{{}, args.rows};
  for (const Column& column : args.columns) {
    if (column.type->id != TypeId::Struct) {
      spread.columns.push_back(column);
      continue;
    }
    for (int k = 0; k < std::ssize(column.type->fields); ++k) {
      spread.columns.push_back(flatten(column, k));
    }
  }
  return spread;
}

// A function cannot tell a null struct from one whose fields are all null.
Batch with_structs_joined(const Batch& spread, std::span<const TypePtr> types) {
  Batch args{{}, spread.rows};
  std::span<const Column> rest = spread.columns;
  for (const TypePtr& type : types) {
    const bool is_struct = type->id == TypeId::Struct;
    const size_t width = is_struct ? type->fields.size() : 1;
    args.columns.push_back(is_struct ? as_structs(type, rest.first(width), spread.rows) : rest[0]);
    rest = rest.subspan(width);
  }
  return args;
}

}  // namespace

BatchCaller::BatchCaller(UdfSite& site, const TaskContext& task,
                         std::shared_ptr<CompiledUdf> compiled, Interpret interpret)
    : function_(*site.function),
      arg_types_(site.arg_types),
      is_scalar_(function_.kind != UdfKind::PandasMap),
      compiled_(compiled),
      interpret_(std::move(interpret)),
      meter_(site.meter),
      lanes_(site, task, std::move(compiled)) {}

BatchCaller::BatchCaller(UdfSite& site, const TaskContext& task)
    : BatchCaller(site, task, compiled_form(site, task),
                  [&site, &task](const Batch& args, Place place) {
                    const auto call = place == Place::Worker ? call_in_worker : call_here;
                    return Batch{{call(site, args, task)}, args.rows};
                  }) {}

Batch BatchCaller::call(const Batch& args) {
  if (!compiled_ || !compiled_->reason().empty()) {
    meter_.add_rows(args.rows);
    return interpret_(args, Place::Worker);
  }
  const Lanes lane{
      {is_scalar_ ? with_structs_spread(args) : args, {{0, static_cast<int32_t>(args.rows)}}}};
  std::optional<Batch> from_worker;
  const Column native = lanes_.call(lane, [&](const Lanes& chosen, auto, Place place) {
    if (place == Place::Worker) {
      from_worker = interpret_(args, place);
      return Column();
    }
    const Batch& sample = chosen[0].rows;
    const Batch results =
        interpret_(is_scalar_ ? with_structs_joined(sample, arg_types_) : sample, place);
    const int32_t offsets[] = {0, static_cast<int32_t>(results.rows)};
    return results_as_lanes(function_, is_scalar_ ? with_structs_spread(results) : results,
                            offsets);
  });
  if (from_worker) return *std::move(from_worker);
  const Batch results = results_as_rows(native);
  return is_scalar_ ? with_structs_joined(results, {&function_.result_type, 1}) : results;
}

}  // namespace broadhead
