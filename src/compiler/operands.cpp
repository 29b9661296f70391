#include "compiler/operands.h"

#include <algorithm>

namespace broadhead::compiler {
namespace {

struct Operands {
  int count = 0;
  int bound = 0;  // how many of them, from the top, cannot be the null that a call takes
};

Operands operands_of(const Operation& operation) {
  const int arg = operation.arg;
  switch (operation.opcode) {
    case Opcode::Pop:
    case Opcode::StoreLocal:
    case Opcode::LeaveHandler: return {1, 0};
    case Opcode::Copy:
    case Opcode::Swap: return {arg > 0 ? arg : -1, 0};
    case Opcode::StoreCell:
    case Opcode::LoadAttribute:
    case Opcode::Spread:
    case Opcode::MakeFunction:
    case Opcode::Truth:
    case Opcode::Advance:
    case Opcode::JumpIf:
    case Opcode::Return:
    case Opcode::Yield:
    case Opcode::Raise:
    case Opcode::EnterHandler: return {1, 1};
    case Opcode::StoreAttribute:
    case Opcode::SetFunctionPart:
    case Opcode::Is: return {2, 2};
    case Opcode::Apply:
    case Opcode::BuildTuple:
    case Opcode::BuildList: return {arg, arg};
    case Opcode::Call: return {arg + 2, arg};
    case Opcode::CallUnpacked: return {4, 1};
    case Opcode::JumpIfExhausted: return {std::max(arg, 1), 1};
    default: return {};
  }
}

bool names_arguments(PyObject* keywords, int count) {
  if (!PyTuple_Check(keywords) || PyTuple_GET_SIZE(keywords) > count) return false;
  for (const nb::handle name : nb::borrow<nb::tuple>(keywords)) {
    if (!PyUnicode_Check(name.ptr())) return false;
  }
  return true;
}

}  // namespace

bool has_operands(const Operation& operation, std::span<const Sym> stack, Graph& graph) {
  const auto [count, bound] = operands_of(operation);
  if (count < 0 || count > std::ssize(stack) ||
      !std::ranges::all_of(stack.last(bound), &Sym::is_bound)) {
    return false;
  }
  const std::span<const Sym> values = stack.last(count);
  switch (operation.opcode) {
    case Opcode::Call:
      if (operation.object && !names_arguments(operation.object, operation.arg)) return false;
      [[fallthrough]];
    case Opcode::CallUnpacked: return values[0].is_bound() || values[1].is_bound();
    case Opcode::MakeFunction: return values[0].is_constant() && PyCode_Check(values[0].object);
    case Opcode::SetFunctionPart: return graph.find(values[1], Object::Kind::Function) != nullptr;
    default: return true;
  }
}

}  // namespace broadhead::compiler
