#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "expr/evaluator.h"
#include "expr/tiering.h"
#include "expr/udf_lanes.h"

namespace broadhead {

// One task's calls of a pandas or Arrow function: native for the lanes that can be, and in CPython
// for the rest.
class LaneCaller {
 public:
  // Gives a result for each of `lanes`, which stand for those with these numbers in the call. Their
  // rows lie end to end, unless they are a window's frames.
  using Interpret =
      std::function<Column(const Lanes& lanes, std::span<const int32_t> numbers, Place place)>;

  LaneCaller(UdfSite& site, const TaskContext& task, std::shared_ptr<CompiledUdf> compiled);

  // A slot of `lane_result_type` for each lane. There are at most `kStepLanes`.
  Column call(const Lanes& lanes, const Interpret& interpret);

 private:
  struct Results;
  void note_lanes_without_program(const uint64_t* lanes, int count);
  MarkTally run(const ProgramPtr& program, const Lanes& lanes, const uint64_t* active,
                Results& results);
  bool passes_self_check(const ProgramPtr& program, const Lanes& lanes, const uint64_t* answered,
                         const Interpret& interpret);

  UdfSite& site_;
  const TaskContext& task_;
  const TypePtr result_type_;
  Tiering tiering_;
  std::unordered_map<ProgramPtr, Evaluator> evaluators_;
};

}  // namespace broadhead
