#include "compiler/interpreter.h"

#include <algorithm>

#include "compiler/operands.h"
#include "compiler/sequences.h"

namespace broadhead::compiler {
namespace {

// Past this a function has too many paths to be worth compiling.
constexpr size_t kMaxRegisters = 6000;

// A frame's slots after its locals.
constexpr int kHandled = 0, kConstructed = 1, kStack = 2;

Sym& special(Object& frame, int slot) { return frame.items[frame.code->local_count + slot]; }

std::string text_of(PyObject* string) { return std::string(slot_value(string).as<Text>()); }

}  // namespace

Interpreter::Interpreter(Compilation& compilation, uint64_t site, Origin outer)
    : compilation(compilation),
      site_(site),
      outer_(std::move(outer)),
      marked_(builder.new_block()) {
  builder.block(marked_).exit = Exit::Mark;
}

ProgramPtr Interpreter::run(const Sym& callee, const Syms& arguments, const Type* result) {
  return run(callee, arguments, {result->slot_width()},
             [&](const Sym& value) { return std::vector{to_register(value, result)}; });
}

ProgramPtr Interpreter::run(const Sym& callee, const Syms& arguments,
                            const std::vector<int>& widths, ToOutputs to_outputs) {
  to_outputs_ = std::move(to_outputs);
  for (const int width : widths) builder.add_output(outputs_.emplace_back(builder.variable(width)));
  try {
    open_frame(callee, {arguments});
    run_paths();
  } catch (Refusal& refusal) {
    if (!refusal.what.starts_with("line ")) refusal.what = location() + refusal.what;
    throw;
  }
  if (!returns_) throw Refusal{"always raises, or needs CPython for every row"};
  return builder.finish();
}

Origin Interpreter::origin() {
  for (auto root = graph().roots.rbegin(); root != graph().roots.rend(); ++root) {
    const Object& user = graph()[*root];
    // A frame that has just returned has no code.
    if (user.code && !user.code->is_model) return user.code->origin(user.position);
  }
  return outer_;
}

std::string Interpreter::location() {
  const Origin place = origin();
  return place.file.empty() ? "" : "line " + std::to_string(place.line) + " ";
}

Sym Interpreter::pop() {
  const Sym value = frame().items.back();
  frame().items.pop_back();
  return value;
}

Syms Interpreter::pop(int count) {
  Syms& items = frame().items;
  Syms values(items.end() - count, items.end());
  items.resize(items.size() - count);
  return values;
}

void Interpreter::go_to(int position) {
  const int rank = operation().rank;
  frame().position = position;
  path_.looped = operation().loop_end >= 0 && operation().rank <= rank;
}

void Interpreter::give(const Sym& result) {
  if (operation().opcode != Opcode::StoreAttribute) push(result);
  next();
}

void Interpreter::step() {
  compilation.spend(1);
  if (builder.register_count() > kMaxRegisters) {
    path_.supposes_none = path_.is_rare = false;
    throw Refusal{"has too many different paths"};
  }
  if (ends_round()) return;
  const Operation& op = operation();
  const auto stack = std::span(frame().items).subspan(frame().code->local_count + kStack);
  if (!has_operands(op, stack, graph())) throw malformed_bytecode();
  switch (op.opcode) {
    case Opcode::Refuse: throw Refusal{text_of(op.object)};
    case Opcode::LoadLocal:
    case Opcode::LoadLocalOrNull:
    case Opcode::StoreLocal:
    case Opcode::DeleteLocal:
    case Opcode::MakeCell:
    case Opcode::LoadCell:
    case Opcode::StoreCell:
    case Opcode::LoadGlobal: return access_variable(op);
    case Opcode::LoadAttribute: return load_attribute(pop(), op.object);
    case Opcode::StoreAttribute: {
      const Syms values = pop(2);
      return store_attribute(values[1], op.object, values[0]);
    }
    case Opcode::Apply:
    case Opcode::Call:
    case Opcode::CallUnpacked: return start_call(op);
    case Opcode::BuildList: return give(new_list(*this, pop(op.arg)));
    case Opcode::Is:
    case Opcode::Truth:
    case Opcode::JumpIf:
    case Opcode::JumpIfExhausted: return test(op);
    case Opcode::Advance:
      if (!may_run_side_by_side()) return advance(Sym(frame().items.back()));
      return call_constant(compilation.operators.attr("start_loop").ptr(),
                           {{frame().items.back()}});
    case Opcode::Jump: return go_to(op.target);
    case Opcode::Return: {
      Object& ending = frame();
      Sym result = special(ending, kConstructed).is_bound() ? special(ending, kConstructed) : pop();
      if (ending.resumed) result = compilation.exhausted;
      ending = {.kind = Object::Kind::Frame, .position = -1};
      return leave_frame(result);
    }
    case Opcode::Yield:
      if (!frame().resumed) throw malformed_bytecode();
      return leave_frame(pop());
    case Opcode::StartGenerator:
      if (frame().resumed) throw malformed_bytecode();
      frame().resumed = true;
      return leave_frame(Sym(graph().roots.back()));
    case Opcode::Raise: return raise(pop());
    case Opcode::RaiseHandled: return raise(Sym(special(frame(), kHandled)));
    default: move_values(op); return next();
  }
}

void Interpreter::move_values(const Operation& op) {
  Syms& items = frame().items;
  switch (op.opcode) {
    case Opcode::Constant: return push(Sym::constant(op.object));
    case Opcode::PushNull: return push({});
    case Opcode::Pop: return items.pop_back();
    case Opcode::Copy: return push(Sym(items[items.size() - op.arg]));
    case Opcode::Swap: return std::swap(items.back(), items[items.size() - op.arg]);
    case Opcode::BuildTuple: return push(graph().add({Object::Kind::Tuple, pop(op.arg)}));
    case Opcode::Spread: {
      const Syms values = static_items(pop()).value();
      items.insert(items.end(), values.rbegin(), values.rend());
      return;
    }
    case Opcode::MakeFunction: {
      const Code& code = compilation.code(pop().object, frame().owner);
      return push(
          graph().add({Object::Kind::Function, Syms(3, Sym::none()), frame().owner, &code}));
    }
    case Opcode::SetFunctionPart: {
      const Syms values = pop(2);
      // 1 is the defaults, 2 the keywords' defaults and 8 the closure. The rest are annotations.
      if (op.arg & 11) graph()[values[1]].items[std::min(op.arg - 1, 2)] = values[0];
      return push(values[1]);
    }
    case Opcode::EnterHandler:
      if (!frame().code->is_model) expect_few_lanes();
      push(Sym(items.back()));
      return std::swap(items[items.size() - 2], special(frame(), kHandled));
    case Opcode::LeaveHandler: {
      const Sym previous = pop();
      special(frame(), kHandled) = previous;
      return;
    }
    default: return;
  }
}

void Interpreter::access_variable(const Operation& op) {
  if (op.opcode == Opcode::LoadGlobal) {
    PyObject* value = PyDict_GetItem(frame().owner, op.object);
    if (!value) value = PyDict_GetItem(PyEval_GetBuiltins(), op.object);
    if (!value) throw Refusal{"reads `" + text_of(op.object) + "`, which is not defined"};
    return give(compilation.keep(nb::borrow(value)));
  }
  const Sym stored =
      op.opcode == Opcode::StoreLocal || op.opcode == Opcode::StoreCell ? pop() : Sym();
  Sym& local = frame().items[op.arg];
  Sym loaded = local;
  switch (op.opcode) {
    case Opcode::StoreLocal:
    case Opcode::DeleteLocal: local = stored; return next();
    case Opcode::MakeCell: local = graph().add({Object::Kind::Cell, {local}}); return next();
    case Opcode::StoreCell:
      if (!graph().find(local, Object::Kind::Cell) || graph()[local].frozen) {
        throw Refusal{"assigns a captured variable"};
      }
      graph()[local].items[0] = stored;
      return next();
    case Opcode::LoadCell:
      if (graph().find(local, Object::Kind::Cell)) {
        loaded = graph()[local].items[0];
      } else if (!local.is_constant() || !PyCell_Check(local.object)) {
        throw malformed_bytecode();
      } else {
        PyObject* content = PyCell_GET(local.object);
        loaded = content ? Sym::constant(content) : Sym();
      }
      break;
    default: break;
  }
  loaded.is_bound() || op.opcode == Opcode::LoadLocalOrNull ? give(loaded) : give_up();
}

void Interpreter::start_call(const Operation& op) {
  if (op.opcode == Opcode::Apply) return call(Sym::constant(op.object), {pop(op.arg)});
  Arguments arguments;
  if (op.opcode == Opcode::Call) {
    arguments.values = pop(op.arg);
    for (const nb::handle name : op.object ? nb::borrow<nb::tuple>(op.object) : nb::tuple()) {
      arguments.keywords.push_back(name.ptr());
    }
  } else {
    const std::optional<Syms> positional = static_items(pop());
    const Sym dict = pop();
    const std::optional<Arguments> named = dict.is_bound() ? static_dict(dict) : Arguments();
    if (!positional || !named) throw Refusal{"unpacks a varying number of arguments"};
    arguments = *named;
    arguments.values.insert(arguments.values.begin(), positional->begin(), positional->end());
  }
  // Below the arguments lie the callable and either a null or one more argument.
  const Syms below = pop(2);
  if (below[0].is_bound() && below[1].is_bound()) {
    arguments.values.insert(arguments.values.begin(), below[1]);
  }
  call(below[0].is_bound() ? below[0] : below[1], std::move(arguments));
}

void Interpreter::test(const Operation& op) {
  if (op.opcode == Opcode::JumpIfExhausted) {
    if (frame().items.back().object != compilation.exhausted.object) return next();
    pop(op.arg);
    return go_to(op.target);
  }
  if (op.opcode == Opcode::JumpIf) {
    const Sym condition = pop();
    if (condition.is_constant()) {
      return (condition.object == Py_True) == op.arg ? go_to(op.target) : next();
    }
    // Each side then knows the condition, which `and` and `or` leave on the stack.
    const auto know = [&](bool truth) {
      graph().for_each_value([&](Sym& value) {
        if (value.is_runtime() && value.index == condition.index) value = Sym::boolean(truth);
      });
    };
    fork(op.arg ? Exit::IfTrue : Exit::IfFalse, condition.index, [&] {
      know(op.arg);
      go_to(op.target);
    });
    know(!op.arg);
    return next();
  }
  const int count = op.opcode == Opcode::Is ? 2 : 1;
  const Syms operands = pop(count);
  // Whatever its type, a JSON value is not None or a sentinel unless it is null.
  const bool is_against_sentinel = std::ranges::any_of(
      operands, [](const Sym& value) { return value.is_constant() && !slot_type(value); });
  const auto decide = [&](const Syms& values) {
    const auto is_bool = [](const Sym& value) {
      return slot_type(value) == type_of(TypeId::Boolean).get();
    };
    const auto apply = [&](const char* function, Syms arguments) {
      call(Sym::constant(nb::object(compilation.operators.attr(function))), {std::move(arguments)});
    };
    const Sym &a = values.front(), &b = values.back();
    if (op.opcode == Opcode::Truth) return is_bool(a) ? give(a) : apply("truth", values);
    if (a.is_constant() && b.is_constant())
      return give(Sym::boolean((a.object == b.object) != op.arg));
    if (is_bool(a) && is_bool(b)) return apply(op.arg ? "ne" : "eq", values);
    const bool same = a.kind == b.kind && a.index == b.index;
    const bool is_slot = (a.is_runtime() && !a.list) || (b.is_runtime() && !b.list);
    if (is_against_sentinel && is_slot) return give(Sym::boolean(op.arg));
    // A model asks only whether two objects are known to be one.
    const bool may_doubt = frame().code->is_model && (a.is_ref() || b.is_ref());
    if (!same && !may_doubt && python_type(a) == python_type(b)) {
      throw Refusal{"compares objects with `is`"};
    }
    give(Sym::boolean(same != op.arg));
  };
  settle(operands, count, decide, !is_against_sentinel);
}

void Interpreter::leave_frame(const Sym& result) {
  if (graph().roots.size() > 1) {
    graph().roots.pop_back();
    return give(result);
  }
  const std::vector<Reg> regs = to_outputs_(result);
  for (size_t k = 0; k < outputs_.size(); ++k) {
    builder.block(builder.current()).moves.push_back({outputs_[k], regs[k]});
  }
  returns_ = true;
  alive_ = false;
}

void Interpreter::raise(PyObject* type) {
  raise(graph().add({.kind = Object::Kind::Instance, .owner = type}));
}

void Interpreter::raise(const Sym& exception) {
  if (!may_catch()) {
    const Object* raised = graph().find(exception, Object::Kind::Instance);
    PyObject* type = raised ? raised->owner : exception.object;
    return give_up(type && PyExceptionClass_Check(type) ? raises_text(type) : "");
  }
  if (exception.is_constant() && PyExceptionClass_Check(exception.object) &&
      compilation.link_call(exception.object).link == Link::Exception) {
    return raise(exception.object);
  }
  const Object* instance = graph().find(exception, Object::Kind::Instance);
  if (!instance || !PyExceptionClass_Check(instance->owner)) return give_up();
  for (; !operation().catches; graph().roots.pop_back()) {
    if (!frame().resumed) continue;
    // Leaving a generator, StopIteration turns into another error.
    if (PyErr_GivenExceptionMatches(instance->owner, PyExc_StopIteration)) return give_up();
    frame() = {.kind = Object::Kind::Frame, .position = -1};
  }
  const Operation& op = operation();
  frame().items.resize(frame().code->local_count + kStack + op.handler_depth);
  if (op.handler_takes_offset) push(Sym::none());
  push(exception);
  go_to(op.handler);
}

std::string raises_text(PyObject* type) {
  return "raises `" + std::string(PyExceptionClass_Name(type)) + "`";
}

std::string display_name(Compilation& compilation, nb::handle object) {
  return nb::str(compilation.linker.attr("display_name")(object)).c_str();
}

}  // namespace broadhead::compiler
