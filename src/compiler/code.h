#pragma once

// CPython's bytecode, restated in a small instruction set that is the same for every version.

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "expr/marks.h"

namespace broadhead::compiler {

namespace nb = nanobind;

enum class Opcode : uint8_t {
  Nop,
  Refuse,  // `object` says why
  Constant,
  PushNull,
  Pop,
  Copy,
  Swap,
  LoadLocal,
  LoadLocalOrNull,
  StoreLocal,
  DeleteLocal,
  MakeCell,
  LoadCell,
  StoreCell,
  LoadGlobal,
  LoadAttribute,
  StoreAttribute,
  Apply,  // calls `object` on the top `arg` values
  Call,   // `object` has the keywords' names, if any
  CallUnpacked,
  BuildTuple,
  BuildList,
  Spread,  // pushes a tuple's items, the first on top
  MakeFunction,
  SetFunctionPart,
  Is,
  Truth,
  Advance,
  Jump,
  JumpIf,           // pops a bool, and jumps if it equals `arg`
  JumpIfExhausted,  // and then pops `arg` values
  Return,
  Yield,
  StartGenerator,
  Raise,
  RaiseHandled,
  EnterHandler,
  LeaveHandler,
};

inline bool uses_local(Opcode opcode) {
  return opcode >= Opcode::LoadLocal && opcode <= Opcode::StoreCell;
}

struct Operation {
  Opcode opcode;
  int arg = 0;
  PyObject* object = nullptr;
  int offset = 0;   // in the bytecode, in code units
  int target = -1;  // of a jump

  int handler = -1, handler_depth = 0;
  bool handler_takes_offset = false;
  bool catches = false;  // whether an exception raised here can stop in this function

  // Set by `analyse_flow`.
  int rank = 0;              // each loop has consecutive ranks, and otherwise edges go up
  int loop_end = -1;         // for a loop's header, its last rank
  bool joins = false;        // paths that arrive here should be merged
  std::vector<bool> live{};  // the locals that may still be read
};

struct Code {
  nb::object object;
  std::vector<Operation> operations;
  std::vector<nb::object> kept;  // what the operations point to
  std::vector<nb::object> parameters;
  int local_count = 0, free_count = 0;
  int positional_count = 0, positional_only_count = 0;
  bool takes_rest = false, takes_keywords = false;
  bool is_model = false;  // ours, rather than the user's

  std::string file;

  int line(int position) const;
  Origin origin(int position) const;
};

// `operators` is the module of the functions that stand for instructions.
Code decode(nb::handle code_object, nb::handle operators);
void analyse_flow(Code& code);

}  // namespace broadhead::compiler
