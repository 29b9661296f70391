// Calls and attributes. Python functions, the user's and the models alike, are inlined.

#include <algorithm>

#include "compiler/interpreter.h"
#include "compiler/intrinsics.h"
#include "compiler/sequences.h"

namespace broadhead::compiler {
namespace {

constexpr size_t kMaxCallDepth = 120;
// A fresh constant list up to this size can still be changed.
constexpr Py_ssize_t kMaxFoldedList = 64;

std::string text_of(PyObject* string) { return nb::str(nb::handle(string)).c_str(); }

bool same_name(PyObject* a, PyObject* b) {
  return a == b || (PyUnicode_Check(a) && PyUnicode_Check(b) && PyUnicode_Compare(a, b) == 0);
}

std::optional<size_t> position_of(const std::vector<PyObject*>& names, PyObject* name) {
  for (size_t k = 0; k < names.size(); ++k) {
    if (same_name(names[k], name)) return k;
  }
  return std::nullopt;
}

Sym constant_or_none(PyObject* object) { return object ? Sym::constant(object) : Sym::none(); }

}  // namespace

void Interpreter::call(const Sym& callee, Arguments arguments) {
  if (callee.is_constant()) return call_constant(callee.object, std::move(arguments));
  if (graph().find(callee, Object::Kind::Function)) return open_frame(callee, arguments);
  if (const Object* method = graph().find(callee, Object::Kind::Method)) {
    arguments.values.insert(arguments.values.begin(), method->items[1]);
    return call(Sym(method->items[0]), std::move(arguments));
  }
  arguments.values.insert(arguments.values.begin(), callee);
  call_constant(compilation.operators.attr("call_object").ptr(), std::move(arguments));
}

void Interpreter::call_constant(PyObject* callee, Arguments arguments) {
  const Linked linked = compilation.link_call(callee);
  if (linked.fold != Py_None && fold(linked, arguments)) return;
  switch (linked.link) {
    case Link::Inline: return open_frame(Sym::constant(linked.target), arguments);
    case Link::Intrinsic: return call_intrinsic(*this, text_of(linked.target), arguments.values);
    case Link::Kernel: return call_kernel(*this, text_of(linked.target), arguments.values);
    case Link::Static:
      try {
        std::vector<PyObject*> objects;
        for (const Sym& value : arguments.values) {
          if (value.is_constant()) objects.push_back(value.object);
        }
        const bool is_plain =
            objects.size() == arguments.values.size() && arguments.keywords.empty();
        return give(is_plain
                        ? Sym::constant(compilation.remember(linked.target, std::move(objects)))
                        : compilation.keep(call_now(linked.target, arguments)));
      } catch (const nb::python_error& error) {
        if (!error.matches(nb::object(compilation.linker.attr("Unsupported")))) throw;
        throw Refusal{nb::str(error.value()).c_str()};
      }
    case Link::Construct: {
      const Sym instance = graph().add({.kind = Object::Kind::Instance, .owner = callee});
      arguments.values.insert(arguments.values.begin(), instance);
      return open_frame(Sym::constant(linked.target), arguments, instance);
    }
    case Link::Exception: {
      Object exception{.kind = Object::Kind::Instance, .owner = callee};
      // A model does not know CPython's wording, so its exceptions have no arguments to read.
      if (!frame().code->is_model) {
        exception.names = {linked.target};
        exception.items = {graph().add({Object::Kind::Tuple, arguments.values})};
      }
      return arguments.keywords.empty() ? give(graph().add(std::move(exception))) : give_up();
    }
    default: throw Refusal{"calls `" + display_name(compilation, callee) + "`"};
  }
}

nb::object Interpreter::call_now(PyObject* function, const Arguments& arguments) {
  nb::list positional;
  nb::dict named;
  const size_t first_keyword = arguments.values.size() - arguments.keywords.size();
  for (size_t k = 0; k < arguments.values.size(); ++k) {
    const nb::object value = require_constant(arguments.values[k]);
    if (k < first_keyword) {
      positional.append(value);
    } else {
      named[nb::handle(arguments.keywords[k - first_keyword])] = value;
    }
  }
  return nb::handle(function)(*positional, **named);
}

bool Interpreter::fold(const Linked& linked, const Arguments& arguments) {
  // A model keeps the identity of a list that the function has made. A copy would not.
  const bool has_model = linked.link != Link::Unknown;
  const bool all_constant = std::ranges::all_of(arguments.values, &Sym::is_constant);
  if (has_model && !all_constant) return false;
  std::vector<PyObject*> key{linked.fold};
  for (const Sym& value : arguments.values) key.push_back(value.object);
  const bool may_remember = all_constant && arguments.keywords.empty();
  if (const auto known = compilation.folded.find(key);
      may_remember && known != compilation.folded.end()) {
    give(Sym::constant(known->second));
    return true;
  }

  nb::list values;
  for (const Sym& value : arguments.values) {
    const nb::object constant = as_constant(value);
    if (!constant) return false;
    values.append(constant);
  }
  const nb::object cost = compilation.folding.attr("cost_of")(nb::handle(linked.fold), values);
  if (cost.is_none()) return false;
  compilation.spend(nb::cast<size_t>(cost));
  nb::object result;
  try {
    result = call_now(linked.fold, arguments);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    raise(compilation.keep(nb::borrow(error.type())).object);
    return true;
  }

  // Each lane needs its own copy of what is fresh and can change.
  PyObject* object = result.ptr();
  const bool is_small =
      PyList_CheckExact(object) || PyDict_CheckExact(object) || PySet_CheckExact(object)
          ? PyObject_Size(object) <= kMaxFoldedList
          : false;
  const bool is_fresh = Py_REFCNT(object) == 1;
  if (PyIter_Check(object) || (is_fresh && is_small && has_model && !PyList_CheckExact(object))) {
    return false;
  }
  const Sym constant = compilation.keep(std::move(result));
  if (may_remember && slot_type(constant)) {
    compilation.keep(values);
    compilation.folded[std::move(key)] = object;
  }
  const bool copies = is_fresh && is_small && PyList_CheckExact(object);
  give(copies ? new_list(*this, *static_items(constant)) : constant);
  return true;
}

void Interpreter::open_frame(const Sym& function, const Arguments& arguments,
                             const Sym& constructed) {
  Object callee{Object::Kind::Function};
  if (function.is_ref()) {
    callee = graph()[function];
  } else {
    PyObject* real = function.object;
    callee.owner = PyFunction_GET_GLOBALS(real);
    callee.code = &compilation.code(PyFunction_GET_CODE(real), callee.owner);
    callee.items = {constant_or_none(PyFunction_GET_DEFAULTS(real)),
                    constant_or_none(PyFunction_GET_KW_DEFAULTS(real)),
                    constant_or_none(PyFunction_GET_CLOSURE(real))};
  }
  const Code& code = *callee.code;
  const auto running = std::count_if(graph().roots.begin(), graph().roots.end(),
                                     [&](const Sym& root) { return graph()[root].code == &code; });
  if (graph().roots.size() > kMaxCallDepth || (running > 1 && !code.is_model)) {
    throw Refusal{"calls a function recursively"};
  }

  Syms slots(code.local_count);
  bind(code, callee, arguments, slots);
  if (code.free_count > 0) {
    const Syms cells = static_items(callee.items[2]).value_or(Syms());
    if (std::ssize(cells) != code.free_count) throw malformed_bytecode();
    std::copy(cells.begin(), cells.end(), slots.end() - code.free_count);
  }
  slots.insert(slots.end(), {Sym(), constructed});
  graph().roots.push_back(
      graph().add({Object::Kind::Frame, std::move(slots), callee.owner, &code}));
  path_.looped = false;
  for (const Sym& value : arguments.values) {
    path_.supposes_none = path_.supposes_none || (value.is_none() && value.index >= 0);
  }
}

void Interpreter::bind(const Code& code, const Object& function, const Arguments& arguments,
                       Syms& locals) {
  const auto mismatch = [&](const std::string& how) {
    return Refusal{"calls `" + text_of(code.object.attr("co_name").ptr()) + "` " + how};
  };
  const int given = static_cast<int>(arguments.values.size() - arguments.keywords.size());
  const int taken = std::min(given, code.positional_count);
  const auto values = arguments.values.begin();
  std::copy_n(values, taken, locals.begin());
  size_t extra = code.parameters.size();
  if (code.takes_rest) {
    locals[extra++] = graph().add({Object::Kind::Tuple, Syms(values + taken, values + given)});
  } else if (given > taken) {
    throw mismatch("with " + std::to_string(given) + " arguments");
  }

  Arguments unmatched;
  for (size_t k = 0; k < arguments.keywords.size(); ++k) {
    PyObject* name = arguments.keywords[k];
    size_t slot = code.positional_only_count;
    while (slot < code.parameters.size() && !same_name(code.parameters[slot].ptr(), name)) ++slot;
    if (slot < code.parameters.size() && !locals[slot].is_bound()) {
      locals[slot] = arguments.values[given + k];
    } else if (slot >= code.parameters.size() && code.takes_keywords) {
      unmatched.keywords.push_back(name);
      unmatched.values.push_back(arguments.values[given + k]);
    } else {
      throw mismatch("with the argument `" + text_of(name) + "`");
    }
  }
  if (code.takes_keywords) locals[extra] = new_dict(unmatched);

  for (int slot = taken; slot < std::ssize(code.parameters); ++slot) {
    if (locals[slot].is_bound()) continue;
    if (slot < code.positional_count) {
      const Syms defaults = static_items(function.items[0]).value_or(Syms());
      const int64_t index = slot - code.positional_count + std::ssize(defaults);
      if (index >= 0) locals[slot] = defaults[index];
    } else {
      const Arguments defaults = static_dict(function.items[1]).value_or(Arguments());
      const auto index = position_of(defaults.keywords, code.parameters[slot].ptr());
      if (index) locals[slot] = defaults.values[*index];
    }
    if (!locals[slot].is_bound()) {
      throw mismatch("without `" + text_of(code.parameters[slot].ptr()) + "`");
    }
  }
}

void Interpreter::load_attribute(const Sym& receiver, PyObject* name) {
  settle({receiver}, 1, [&](const Syms& values) {
    Sym self = values[0];
    if (const Object* instance = graph().find(self, Object::Kind::Instance)) {
      if (const auto field = position_of(instance->names, name))
        return give(Sym(instance->items[*field]));
    }
    // Models read the fields of a constant as they do those of their own instances.
    if (self.is_constant() && frame().code->is_model && text_of(name).starts_with('_') &&
        !text_of(name).starts_with("__")) {
      if (PyObject* model = compilation.lift(self.object)) self = Sym::constant(model);
    }
    const Linked linked = self.is_constant()
                              ? compilation.link_attribute(self.object, name)
                              : compilation.link_member(model_class(self), python_type(self), name);
    const Sym target = Sym::constant(linked.target);
    switch (linked.link) {
      case Link::Value: return give(target);
      case Link::Method: return give(graph().add({Object::Kind::Method, {target, self}}));
      case Link::Property: return call(target, {{self}});
      case Link::Missing: return raise(PyExc_AttributeError);
      default:
        throw Refusal{
            "uses `" +
            display_name(compilation, self.is_constant() ? self.object : python_type(self)) + "." +
            text_of(name) + "`"};
    }
  });
}

void Interpreter::store_attribute(const Sym& receiver, PyObject* name, const Sym& value) {
  Object* instance = graph().find(receiver, Object::Kind::Instance);
  if (!instance || instance->frozen) throw Refusal{"assigns the attribute `" + text_of(name) + "`"};
  if (!frame().code->is_model && nb::hasattr(instance->owner, "_stands_for")) {
    return call_constant(compilation.operators.attr("set_attribute").ptr(),
                         {{receiver, Sym::constant(name), value}});
  }
  if (const auto field = position_of(instance->names, name)) {
    instance->items[*field] = value;
  } else {
    instance->names.push_back(name);
    instance->items.push_back(value);
  }
  next();
}

void Interpreter::advance(const Sym& iterator) {
  const Sym& exhausted = compilation.exhausted;
  if (!iterator.is_ref() || graph()[iterator].frozen) throw Refusal{"advances a shared iterator"};
  Object& object = graph()[iterator];
  if (object.position < 0) return give(exhausted);
  if (object.kind == Object::Kind::Iterator) {
    const std::optional<Sym> item = static_item(*this, object.items[0], object.position);
    if (item) {
      ++object.position;
    } else {
      object = {.kind = Object::Kind::Iterator, .position = -1};
    }
    return give(item.value_or(exhausted));
  }
  const auto is_running = [&](const Sym& root) { return root.index == iterator.index; };
  if (object.kind != Object::Kind::Frame ||
      std::any_of(graph().roots.begin(), graph().roots.end(), is_running)) {
    return give_up();
  }
  graph().roots.push_back(iterator);
  give(Sym::none());
}

}  // namespace broadhead::compiler
