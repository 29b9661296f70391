#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expr/udf_meter.h"
#include "kernels/column.h"
#include "kernels/task.h"

namespace broadhead {

struct Program;

// PySpark's PythonEvalType.
enum class UdfKind : int {
  Row = 100,
  ArrowRow = 101,
  PandasScalar = 200,
  PandasGroupedMap = 201,
  PandasGroupedAggregate = 202,
  PandasWindowAggregate = 203,
  PandasScalarIterator = 204,
  PandasMap = 205,
  PandasCogroupedMap = 206,
  ArrowMap = 207,
  ArrowGroupedMap = 209,
  ArrowCogroupedMap = 210,
  ArrowGroupedMapIterator = 215,
  PandasGroupedMapIterator = 216,
  PandasGroupedAggregateIterator = 217,
  ArrowScalar = 250,
  ArrowScalarIterator = 251,
  ArrowGroupedAggregate = 252,
  ArrowWindowAggregate = 253,
  ArrowGroupedAggregateIterator = 254,
};
inline bool is_row_kind(UdfKind kind) { return kind == UdfKind::Row || kind == UdfKind::ArrowRow; }

// These take an iterator of a partition's batches, and give another.
inline bool is_pandas_stream_kind(UdfKind kind) {
  return kind == UdfKind::PandasScalarIterator || kind == UdfKind::PandasMap;
}
// These give one value for a group or a window's frame.
inline bool is_pandas_aggregate_kind(UdfKind kind) {
  return kind == UdfKind::PandasGroupedAggregate || kind == UdfKind::PandasWindowAggregate;
}

// A user's function, as it was when it was first applied.
struct PythonFunction {
  std::string name;
  UdfKind kind = UdfKind::Row;
  bool deterministic = true;
  TypePtr result_type;
  std::string digest;  // of the pickle and its broadcasts' values; then a space and their keys
  // The PyObject of a `broadhead.snapshot.Snapshot`. Its `load()` gives the unpickled function.
  Owner snapshot;
};

// A function compiled for the types of its arguments. Shared by all queries and threads.
// What may have to compile takes the query, and throws if that is cancelled meanwhile.
class CompiledUdf {
 public:
  virtual ~CompiledUdf() = default;
  // Why it runs in workers; empty if it is native.
  virtual std::string reason() const = 0;
  // Null if it runs in workers. Bit i of `variant` says that input i has a null in the lanes to
  // run, which changes the dtype that pandas gives it.
  virtual std::shared_ptr<const Program> program(uint64_t variant, QueryContext& query) = 0;
  // Sends it to workers from now on, with a warning.
  virtual void reject(const std::string& reason) = 0;
  // For a function of an iterator: its loop over the batches, as a worker has described it after
  // the set-up. From then on `reason` is that of the loop.
  virtual std::shared_ptr<CompiledUdf> loop(const std::string& description,
                                            QueryContext& query) = 0;
};

// One place in a plan where a function is applied.
struct UdfSite {
  std::shared_ptr<const PythonFunction> function;
  // A function of frames has a struct for each. That of a grouped map has one more for the key.
  std::vector<TypePtr> arg_types;
  std::vector<std::string> keywords;                       // the names of the last arguments
  std::vector<std::pair<int, std::string>> literal_texts;  // by the argument's position

  mutable UdfMeter meter{};
};

// Where CPython runs a function: the driver is only for the self-check of a pure one.
enum class Place { Worker, Driver };

// What expressions need from the compiler and the workers. Called without the GIL.
class PythonRuntime {
 public:
  virtual ~PythonRuntime() = default;
  virtual std::shared_ptr<CompiledUdf> compile(const UdfSite& site, QueryContext& query) = 0;
  // Runs a row or scalar function in a worker: once for each row, or once for the batch.
  virtual Column call_in_worker(const UdfSite& site, const Batch& args,
                                const TaskContext& task) = 0;
  // The same in this process, for the self-check of a function that is known to be pure.
  virtual Column call_here(const UdfSite& site, const Batch& args, const TaskContext& task) = 0;
};

}  // namespace broadhead
