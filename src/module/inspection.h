#pragma once

// Plans, functions and runs as `explain`, the report and the profile read them. These are copies,
// which stay valid after the query.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "exec/query_meter.h"
#include "expr/program.h"
#include "expr/udf.h"
#include "plan/plan.h"

namespace broadhead {

inline double as_seconds(int64_t nanos) { return 1e-9 * static_cast<double>(nanos); }

struct FunctionView {
  std::shared_ptr<const PythonFunction> function;
  std::string reason;  // why it runs in workers; empty if it is native
  ProgramPtr program;
  UdfFigures figures;
};

struct OperatorView {
  int parent;  // the position of the operator that reads it, or -1
  std::string name, detail{}, movement{};
  std::vector<std::pair<std::string, std::string>> columns{};  // names and types
  std::vector<FunctionView> functions{};
  double estimated_rows = 0;                            // of a plan
  int64_t rows = 0, nanos = 0, bytes = 0, spilled = 0;  // of a run
};

// Compiles the functions that it shows, so call it without the GIL.
class Inspector {
 public:
  Inspector(PythonRuntime& runtime, const Settings& settings)
      : runtime_(runtime), settings_(settings) {}

  FunctionView function(const UdfSite& site, UdfFigures figures = {}) const;
  // Each operator comes after the one that reads it.
  std::vector<OperatorView> plan(const PlanPtr& root) const;
  // Of a large plan, only the operators that took longest. `action` names the first.
  std::vector<OperatorView> run(const QueryMeter& meter, const std::string& action) const;

 private:
  OperatorView describe(const Plan& plan, int parent) const;

  PythonRuntime& runtime_;
  const Settings& settings_;
};

}  // namespace broadhead
