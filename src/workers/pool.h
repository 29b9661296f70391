#pragma once

// Runs Python functions in the process's pool of workers. Workers start when they are first needed,
// and one more starts whenever none is idle, so a call never waits for another. Call these without
// the GIL.

#include "expr/udf.h"

namespace nanobind {
class module_;
}

namespace broadhead {

// The two calls of `PythonRuntime`. They do not add to the rows of `site.meter`.
Column call_in_worker(const UdfSite& site, const Batch& args, const TaskContext& task);
Column call_here(const UdfSite& site, const Batch& args, const TaskContext& task);
// A scalar function's result for each batch, from one trip to a worker.
std::vector<Column> call_on_batches(const UdfSite& site, std::span<const Batch> batches,
                                    const TaskContext& task);

// Ends the idle workers now, and the busy ones when their calls end. Later calls start new ones.
void stop_workers();

// For a process that is itself a worker, of Apache Spark: from now on functions run in it. Their
// task's context and shared variables are here, and Spark runs the task again if it dies.
void become_worker();

// Adds the submodule `worker`: what the package `broadhead.worker` needs from C++. With the GIL.
void bind_worker(nanobind::module_& core);

}  // namespace broadhead
