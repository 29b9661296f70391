#pragma once

#include <functional>

#include "expr/lane_caller.h"

namespace broadhead {

// One task's calls of a function on one batch at a time. A scalar function takes its arguments and
// gives one column; a function of frames takes and gives their columns.
class BatchCaller {
 public:
  using Interpret = std::function<Batch(const Batch& args, Place place)>;

  BatchCaller(UdfSite& site, const TaskContext& task, std::shared_ptr<CompiledUdf> compiled,
              Interpret interpret);
  // For a scalar function that is called once for each batch.
  BatchCaller(UdfSite& site, const TaskContext& task);

  Batch call(const Batch& args);

 private:
  const PythonFunction& function_;
  const std::vector<TypePtr>& arg_types_;
  const bool is_scalar_;
  const std::shared_ptr<CompiledUdf> compiled_;
  const Interpret interpret_;
  UdfMeter& meter_;
  LaneCaller lanes_;
};

}  // namespace broadhead
