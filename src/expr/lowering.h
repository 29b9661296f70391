#pragma once

#include <vector>

#include "expr/program.h"

namespace broadhead {

struct Lowered {
  ProgramPtr program;                           // with an output for each expression
  std::vector<ColumnId> inputs;                 // what each of its inputs is
  std::vector<std::shared_ptr<UdfSite>> sites;  // of the Python functions that it calls
};

Lowered lower_expressions(const Exprs& exprs);

}  // namespace broadhead
