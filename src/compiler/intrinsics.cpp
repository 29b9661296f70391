#include "compiler/intrinsics.h"

#include <span>
#include <sstream>

#include "compiler/kernels/registry.h"
#include "kernels/numeric_conversion.h"

namespace broadhead::compiler {
namespace {

const Type* type_argument(Interpreter& in, const Sym& name) {
  return in.compilation.type_from(in.require_constant(name));
}

void relabel(Interpreter& in, const Syms& args) {
  const Type *from = slot_type(args[0]), *to = type_argument(in, args[1]);
  if (args[0].is_none()) return in.give(args[0]);
  if (!from || from->slot_width() != to->slot_width())
    throw Refusal{"mixes types of unequal width"};
  in.give(Sym::runtime(in.to_register(args[0], from), to, args[0].optional));
}

void narrow(Interpreter& in, const Syms& args) {
  const Type *from = slot_type(args[0]), *to = type_argument(in, args[1]);
  if (args[0].is_none() || from == to || to->id == TypeId::Double)
    return in.give(in.convert(args[0], to));
  if (from != type_of(TypeId::Double).get()) from = int_type();
  const Reg number = in.to_register(in.convert(args[0], from), from);
  in.give(in.emit(narrowing_kernel(from->id, to->id), {number}, to, args[0].optional));
}

void raw_type(Interpreter& in, const Syms& args) {
  const Type* type = args[0].list ? nullptr : slot_type(args[0]);
  in.give(type ? in.compilation.describe(in.compilation.shared(type)) : Sym::none());
}

void refuse(Interpreter& in, const Syms& args) {
  std::string what;
  for (const Sym& part : args) {
    const nb::object constant = in.require_constant(part);
    what += PyUnicode_Check(constant.ptr()) ? nb::str(constant).c_str()
                                            : "`" + display_name(in.compilation, constant) + "`";
  }
  throw Refusal{what};
}

void allow_rounding(Interpreter& in, const Syms&) {
  in.compilation.may_round = true;
  in.give(Sym::none());
}

void next_use(Interpreter& in, const Syms&) {
  Graph& graph = in.graph();
  if (graph.roots.size() < 2) return in.give(Sym::none());
  const Object& caller = graph[graph.roots.end()[-2]];
  const std::span ops = std::span(caller.code->operations).subspan(caller.position);
  const auto applies_at = [&](size_t k) {
    return ops[0].opcode == Opcode::Call && k < ops.size() && ops[k].opcode == Opcode::Apply &&
           ops[k].arg == 2;
  };
  const bool is_first = !applies_at(1);
  const Sym other = !is_first                            ? caller.items.back()
                    : !applies_at(2)                     ? Sym()
                    : ops[1].opcode == Opcode::Constant  ? Sym::constant(ops[1].object)
                    : ops[1].opcode == Opcode::LoadLocal ? caller.items[ops[1].arg]
                                                         : Sym();
  if (!other.is_bound()) return in.give(Sym::none());
  const Sym function = Sym::constant(ops[1 + is_first].object);
  in.give(graph.add({Object::Kind::Tuple, {function, other, Sym::boolean(is_first)}}));
}

Intrinsics make_intrinsics() {
  using Args = const Syms&;
  Intrinsics all = {
      {"give_up", {[](Interpreter& in, Args) { in.give_up(); }}},
      {"refuse", {refuse}},
      {"allow_rounding", {allow_rounding}},
      {"expect_few_lanes",
       {[](Interpreter& in, Args) { in.give(Sym::boolean(in.expect_few_lanes())); }}},
      {"type_of",
       {[](Interpreter& in, Args a) { in.give(Sym::constant(in.python_type(a[0]))); }, 1}},
      {"model_of",
       {[](Interpreter& in, Args a) { in.give(Sym::constant(in.model_class(a[0]))); }, 1}},
      {"is_constant",
       {[](Interpreter& in, Args a) { in.give(Sym::boolean(in.as_constant(a[0]).is_valid())); }}},
      {"attribute", {[](Interpreter& in, Args a) {
         in.load_attribute(a[0], in.compilation.keep(in.require_constant(a[1])).object);
       }}},
      {"advance", {[](Interpreter& in, Args a) { in.advance(a[0]); }}},
      {"convert",
       {[](Interpreter& in, Args a) { in.give(in.convert(a[0], type_argument(in, a[1]))); }}},
      {"next_use", {next_use}},
      {"narrow", {narrow}},
      {"relabel", {relabel}},
      {"raw_type", {raw_type}},
  };
  add_sequence_intrinsics(all);
  add_loop_intrinsics(all);
  add_segment_intrinsics(all);
  add_ufunc_intrinsics(all);
  return all;
}

StaticArg static_argument(const nb::object& constant) {
  const Type* type = slot_type(Sym::constant(constant));
  if (!type) throw Refusal{"has a constant that no kernel takes"};
  const Value value = slot_value(constant);
  if (type->is_text()) return std::string(value.as<Text>());
  if (type->id == TypeId::Double) return value.as<double>();
  return value.as<int64_t>();
}

// Only a widening is implicit.
Reg kernel_argument(Interpreter& in, const Sym& value, const Type* type) {
  const Type* from = slot_type(value);
  const bool widens =
      from && ((from == bool_type() && type == int_type()) ||
               ((from == bool_type() || from == int_type()) && type->id == TypeId::Double));
  return in.to_register(widens ? in.convert(value, type) : value, type);
}

Meaning meaning_of(const std::string& kernel) {
  static const std::unordered_map<std::string, Meaning> kOperators = {
      {"not", Meaning::Not},       {"and", Meaning::And},     {"or", Meaning::Or},
      {"eq", Meaning::Equal},      {"ne", Meaning::NotEqual}, {"lt", Meaning::Less},
      {"le", Meaning::LessOrEqual}};
  const std::string family = kernel.substr(0, kernel.find('_'));
  const auto found = kOperators.find(kernel.substr(kernel.find('_') + 1));
  if (found == kOperators.end()) return Meaning::Unknown;
  const bool applies = found->second < Meaning::Equal
                           ? family == "bool"
                           : family == "int" || family == "float" || family == "str";
  return applies ? found->second : Meaning::Unknown;
}

// The argument with whose size a kernel's work grows, or -1. What `put_slots` and JSON's kernels
// give may be changed later, so lanes cannot share it.
int sized_argument(const std::string& kernel, const std::vector<TypePtr>& types) {
  for (const char* other : {"slot_", "slice_segment", "count_below", "put_slots", "json_"}) {
    if (kernel.starts_with(other)) return -1;
  }
  int last = static_cast<int>(types.size()) - 1;
  while (last >= 0 && types[last]->id != TypeId::Array) --last;
  return last;
}

void emit_kernel(Interpreter& in, const KernelDefinition& definition,
                 const std::string& kernel_name, const std::vector<std::string>& parameters,
                 std::string result, const Syms& args) {
  KernelRequest request;
  std::vector<Reg> regs;
  for (size_t k = 0; k < args.size(); ++k) {
    const std::string& parameter = parameters[k];
    if (parameter == "const") {
      request.constants.push_back(static_argument(in.require_constant(args[k])));
      continue;
    }
    if (args[k].is_none() && !parameter.ends_with('?')) return in.raise(PyExc_TypeError);
    const std::string name = parameter.substr(0, parameter.find('?'));
    const Type* type = name == "any" ? slot_type(args[k]) : in.compilation.type_named(name);
    if (!type) type = type_of(TypeId::Boolean).get();
    request.types.push_back(in.compilation.shared(type));
    regs.push_back(kernel_argument(in, args[k], type));
  }
  const bool optional = result.ends_with('?');
  if (optional) result.pop_back();
  KernelPtr kernel = definition.make(request);
  if (const int sized = sized_argument(kernel_name, request.types);
      sized >= 0 && !in.inner_inputs.empty()) {
    kernel = whole_segment_kernel(std::move(kernel), sized);
  }
  const Type* type =
      result == "any" ? in.compilation.intern(request.result) : in.compilation.type_named(result);
  const nb::object exception =
      definition.raises ? in.compilation.linker.attr("exception_named")(definition.raises)
                        : nb::object();
  const Sym value = in.emit_raising(std::move(kernel), std::move(regs), type, optional, kernel_name,
                                    exception.ptr());
  in.builder.describe_last(meaning_of(kernel_name));
  in.give(value);
}

}  // namespace

void call_intrinsic(Interpreter& interpreter, const std::string& name, const Syms& args) {
  static const Intrinsics intrinsics = make_intrinsics();
  const Intrinsic& intrinsic = intrinsics.at(name);
  interpreter.settle(args, intrinsic.settled,
                     [&](const Syms& settled) { intrinsic.run(interpreter, settled); });
}

void call_kernel(Interpreter& interpreter, const std::string& name, const Syms& args) {
  const KernelDefinition& definition = find_kernel(name);
  std::vector<std::string> parameters;
  std::string word, result;
  std::istringstream signature(definition.signature);
  while (signature >> word && word != "->") {
    if (word != "...") {
      parameters.push_back(word);
    } else {
      parameters.resize(args.size(), std::string(parameters.back()));
    }
  }
  signature >> result;
  if (parameters.size() != args.size()) throw internal_error("A model misuses `" + name + "`.");

  // The arguments that the kernel takes as they are stay out of the settling.
  Syms strict = args;
  for (size_t k = 0; k < args.size(); ++k) {
    if (parameters[k].ends_with('?')) strict[k] = Sym();
  }
  interpreter.settle(strict, strict.size(), [&](Syms settled) {
    for (size_t k = 0; k < args.size(); ++k) {
      if (!settled[k].is_bound()) settled[k] = args[k];
    }
    emit_kernel(interpreter, definition, name, parameters, result, settled);
  });
}

}  // namespace broadhead::compiler
