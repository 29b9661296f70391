#pragma once

#include <vector>

#include "expr/program.h"

namespace broadhead {

struct Lowered {
  ProgramPtr program;            // with an output for each expression
  std::vector<ColumnId> inputs;  // what each of its inputs is
  bool calls_python;
};

Lowered lower_expressions(const Exprs& exprs);

}  // namespace broadhead
