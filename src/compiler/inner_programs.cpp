#include "compiler/inner_programs.h"

#include <algorithm>
#include <utility>

namespace broadhead::compiler {
namespace {

// Each input is filled for every element, and a function reaches far more than it reads.
ProgramPtr without_unused_inputs(const Program& program) {
  std::vector<bool> used(program.widths.size());
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const Reg reg : instruction.args) used[reg] = true;
    }
    for (const Move& move : block.moves) used[move.from] = true;
    if (block.otherwise != kNoBlock) used[block.condition] = true;
  }
  std::vector<Reg> inputs = program.inputs;
  std::erase_if(inputs, [&](Reg reg) { return !used[reg]; });
  return ProgramPtr(new Program{program.widths, program.constants, std::move(inputs),
                                program.outputs, program.blocks, program.heap});
}

}  // namespace

Sym inner_input(Interpreter& inner, InnerInput input, const Type* type, bool optional) {
  for (const auto& [reg, known] : inner.inner_inputs) {
    if (known.source == input.source && known.arg == input.arg)
      return Sym::runtime(reg, type, optional);
  }
  const Reg reg = inner.builder.input(type->slot_width());
  inner.inner_inputs[reg] = input;
  return Sym::runtime(reg, type, optional);
}

InnerProgram::InnerProgram(Interpreter& outer, const Sym& segment, const Syms& values,
                           bool may_append)
    : interpreter(outer.compilation, outer.site(), outer.origin()),
      outer_registers{segment.index},
      owns_list{false},
      outer_(outer) {
  Graph& graph = interpreter.graph();
  graph.roots = graph.import(outer.graph(), values);
  for (Object& object : graph.objects) {
    if (object.kind == Object::Kind::Tuple) continue;
    if (object.kind == Object::Kind::Instance && nb::hasattr(object.owner, "_is_per_element"))
      continue;
    object.frozen = true;
    if (!may_append) object.site = 0;
  }
  for (Sym* leaf : graph.leaves()) {
    if (leaf->is_none()) leaf->index = -1;
    if (!leaf->is_runtime()) continue;
    const auto arg =
        static_cast<int>(std::ranges::find(outer_registers, leaf->index) - outer_registers.begin());
    if (arg == std::ssize(outer_registers)) {
      outer_registers.push_back(leaf->index);
      owns_list.push_back(leaf->list && !leaf->read_only);
    }
    leaf->index =
        inner_input(interpreter, {InnerInput::Source::Outer, arg}, leaf->type, false).index;
    leaf->read_only = leaf->list != nullptr;
  }
  copies = std::exchange(graph.roots, {});
}

InnerProgram::Outputs InnerProgram::outputs_of(const Type& type) {
  if (type.is_numeric() || type.id == TypeId::Boolean) return Outputs::Numbers;
  return type.has_heap() && type.user_defined.empty() ? Outputs::Constants : Outputs::Objects;
}

InnerProgram::Outputs InnerProgram::outputs_of(Layout& layout) {
  Outputs outputs = Outputs::Numbers;
  for (Graph& variant : layout.variants) {
    for (const Sym* leaf : variant.leaves()) {
      if (!leaf->is_runtime()) continue;
      outputs = std::max(outputs, leaf->list ? Outputs::Objects : outputs_of(*leaf->type));
    }
  }
  return outputs;
}

Sym InnerProgram::emit(const Program& body, const Type* type, Outputs outputs) {
  ProgramPtr lean = without_unused_inputs(body);
  std::vector<InnerInput> inputs;
  for (const Reg reg : lean->inputs) inputs.push_back(interpreter.inner_inputs.at(reg));
  // What it does not read must not keep the outer lanes from sharing a result.
  std::vector<Reg> args(outer_registers.size(), outer_registers[0]);
  for (const InnerInput& input : inputs) args[input.arg] = outer_registers[input.arg];
  KernelPtr kernel =
      inner_lanes_kernel(std::move(lean), std::move(inputs), outputs == Outputs::Numbers);
  if (!outer_.inner_inputs.empty() && outputs != Outputs::Objects) {
    kernel = whole_segment_kernel(std::move(kernel), 0);
  }
  return outer_.emit(std::move(kernel), std::move(args), type);
}

}  // namespace broadhead::compiler
