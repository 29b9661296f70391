#pragma once

// CPython trusts its bytecode, and tools that rewrite it can get it wrong. The compiler checks.

#include <span>

#include "compiler/graph.h"

namespace broadhead::compiler {

// Whether `stack` holds what the operation takes, and those values are of kinds that it can take.
bool has_operands(const Operation& operation, std::span<const Sym> stack, Graph& graph);

}  // namespace broadhead::compiler
