#pragma once

#include "expr/program.h"

namespace broadhead {

// Drops each move whose two registers can be one, since no lane needs both at once. What an
// instruction writes stays apart from all else that its block uses, so blocks must not be joined
// afterwards.
void coalesce_moves(Program& program);

}  // namespace broadhead
