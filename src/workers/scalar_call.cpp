#include "workers/lease.h"
#include "workers/pool.h"

namespace broadhead {

Column call_in_worker(const UdfSite& site, const Batch& args, const TaskContext& task) {
  if (args.rows == 0) return new_column(site.function->result_type, 0);
  std::vector<Column> parts;
  for (int64_t start = 0; start < args.rows; start += parts.back().size) {
    // A pandas or Arrow function can tell where its batches are cut, so its operator cuts them.
    const int64_t rows = is_row_kind(site.function->kind)
                             ? rows_per_call(args, start, task.query.settings)
                             : args.rows;
    const Table table{argument_fields(site.arg_types), slice(args, start, rows)};
    parts.push_back(run_request("call", site, {table}, Place::Worker, task)[0].batch.columns[0]);
  }
  return concat(parts);
}

std::vector<Column> call_on_batches(const UdfSite& site, std::span<const Batch> batches,
                                    const TaskContext& task) {
  std::vector<Table> tables;
  for (const Batch& args : batches) tables.push_back({argument_fields(site.arg_types), args});
  std::vector<Column> results;
  for (const Table& table : run_request("call", site, std::move(tables), Place::Worker, task)) {
    results.push_back(table.batch.columns[0]);
  }
  return results;
}

Column call_here(const UdfSite& site, const Batch& args, const TaskContext& task) {
  const Table table{argument_fields(site.arg_types), args};
  return run_request("call", site, {table}, Place::Driver, task)[0].batch.columns[0];
}

}  // namespace broadhead
