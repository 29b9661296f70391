// Between the compiler's values, registers and real Python objects.

#include "compiler/interpreter.h"
#include "kernels/numeric_conversion.h"

namespace broadhead::compiler {
namespace {

constexpr int kMaxConstantDepth = 32;

nb::object constant_of(Interpreter& interpreter, const Sym& value, int depth) {
  if (value.is_constant()) return nb::borrow(value.object);
  if (!value.is_ref() || depth > kMaxConstantDepth) return {};
  const Object& object = interpreter.graph()[value];
  const bool is_sequence = object.kind == Object::Kind::Tuple || object.kind == Object::Kind::List;
  if (!is_sequence && (object.kind != Object::Kind::Instance ||
                       nb::getattr(object.owner, "_lower", nb::none()).is_none())) {
    return {};
  }
  nb::list items;
  for (const Sym& item : object.items) {
    const nb::object constant = constant_of(interpreter, item, depth + 1);
    if (!constant) return {};
    items.append(constant);
  }
  if (!is_sequence) return nb::handle(object.owner).attr("_lower")(*items);
  return object.kind == Object::Kind::Tuple ? nb::object(nb::tuple(items)) : nb::object(items);
}

PyObject* as_object(PyTypeObject& type) { return reinterpret_cast<PyObject*>(&type); }

PyObject* runtime_type(const Sym& value) {
  if (value.list) return as_object(PyList_Type);
  switch (value.type->id) {
    case TypeId::Boolean: return as_object(PyBool_Type);
    case TypeId::Long: return as_object(PyLong_Type);
    case TypeId::Double: return as_object(PyFloat_Type);
    case TypeId::String: return as_object(PyUnicode_Type);
    case TypeId::Binary: return as_object(PyBytes_Type);
    default: return as_object(PyBaseObject_Type);
  }
}

}  // namespace

Reg Interpreter::to_register(const Sym& value, const Type* type) {
  if (value.is_none()) return builder.constant(type->slot_width(), {});
  if (slot_type(value) != type) {
    const bool is_huge =
        value.is_constant() && PyLong_CheckExact(value.object) && !slot_type(value);
    throw Refusal{is_huge ? "uses an integer past 64 bits"
                          : "uses a `" + display_name(compilation, python_type(value)) +
                                "` where only a " + simple_name(*type) + " is compiled"};
  }
  if (value.is_runtime()) return value.index;
  return builder.constant(type->slot_width(),
                          copy_value(builder.arena(), *type, slot_value(value.object)));
}

Sym Interpreter::convert(const Sym& value, const Type* type) {
  const Type* from = slot_type(value);
  if (value.is_none() || from == type) return value;
  if (!from || value.list || !is_plain_number(from->id) || !is_plain_number(type->id)) {
    return Sym::runtime(to_register(value, type), type);
  }
  if (value.is_constant() && from->id != TypeId::Double) {
    if (type->id == TypeId::Long) return compilation.keep(nb::steal(PyNumber_Long(value.object)));
    if (type->id == TypeId::Double)
      return compilation.keep(nb::steal(PyNumber_Float(value.object)));
  }
  const Sym result = emit(numeric_conversion_kernel(from->id, type->id), {to_register(value, from)},
                          type, value.optional);
  if (from->is_integer() && type->id == TypeId::Long) builder.describe_last(Meaning::Widen);
  return result;
}

Sym Interpreter::emit(KernelPtr kernel, std::vector<Reg> args, const Type* type, bool optional,
                      const std::string& kernel_name, PyObject* exception) {
  const Reg out = builder.emit(std::move(kernel), std::move(args), type->slot_width(), marked_);
  Origin place = origin();
  place.kernel = kernel_name;
  if (exception) place.failure = raises_text(exception);
  builder.block(builder.current()).instructions.back().origin =
      std::make_shared<const Origin>(std::move(place));
  return Sym::runtime(out, type, optional);
}

Sym Interpreter::emit_raising(KernelPtr kernel, std::vector<Reg> args, const Type* type,
                              bool optional, const std::string& kernel_name, PyObject* exception) {
  const Sym result =
      emit(std::move(kernel), std::move(args), type, optional, kernel_name, exception);
  if (exception && may_catch()) {
    const BlockId handler = builder.new_block();
    builder.block(builder.current()).instructions.back().handler = handler;
    on_copy(handler, [&] { raise(exception); });
  }
  return result;
}

nb::object Interpreter::as_constant(const Sym& value) { return constant_of(*this, value, 0); }

nb::object Interpreter::require_constant(const Sym& value) {
  nb::object constant = as_constant(value);
  if (!constant) {
    throw Refusal{"has a `" + display_name(compilation, python_type(value)) +
                  "` that varies by row where only a constant is compiled"};
  }
  return constant;
}

std::optional<Syms> Interpreter::static_items(const Sym& sequence) {
  if (sequence.is_constant() && (PyTuple_Check(sequence.object) || PyList_Check(sequence.object))) {
    Syms items;
    for (Py_ssize_t k = 0; k < Py_SIZE(sequence.object); ++k) {
      items.push_back(Sym::constant(PySequence_Fast_GET_ITEM(sequence.object, k)));
    }
    return items;
  }
  for (const Object::Kind kind : {Object::Kind::Tuple, Object::Kind::List}) {
    if (const Object* object = graph().find(sequence, kind)) return object->items;
  }
  return std::nullopt;
}

std::optional<Arguments> Interpreter::static_dict(const Sym& dict) {
  Arguments entries;
  if (dict.is_constant() && PyDict_CheckExact(dict.object)) {
    for (const auto [key, value] : nb::borrow<nb::dict>(dict.object)) {
      entries.keywords.push_back(key.ptr());
      entries.values.push_back(Sym::constant(value));
    }
    return entries;
  }
  if (!dict.is_ref() || python_type(dict) != as_object(PyDict_Type) ||
      graph()[dict].items.size() < 2) {
    return std::nullopt;
  }
  const std::optional<Syms> keys = static_items(graph()[dict].items[0]);
  const std::optional<Syms> values = static_items(graph()[dict].items[1]);
  if (!keys || !values) return std::nullopt;
  for (const Sym& key : *keys) {
    if (!key.is_constant()) return std::nullopt;
    entries.keywords.push_back(key.object);
  }
  entries.values = *values;
  return entries;
}

Sym Interpreter::new_dict(const Arguments& entries) {
  const nb::handle model = compilation.lift(compilation.keep(nb::dict()).object);
  Syms keys;
  for (PyObject* key : entries.keywords) keys.push_back(Sym::constant(key));
  Object dict{.kind = Object::Kind::Instance, .owner = model.type().ptr()};
  for (const Syms& items : {keys, entries.values}) {
    dict.items.push_back(graph().add({Object::Kind::List, items}));
  }
  for (const nb::handle name : model.attr("__dict__")) dict.names.push_back(name.ptr());
  return graph().add(std::move(dict));
}

PyObject* Interpreter::python_type(const Sym& value) {
  if (value.is_runtime()) return runtime_type(value);
  if (value.is_constant()) {
    const nb::handle type = nb::handle(value.object).type();
    if (PyType_Check(value.object) || !nb::hasattr(type, "_stands_for")) return type.ptr();
    return nb::getattr(value.object, "_stands_for").ptr();
  }
  const Object& object = graph()[value];
  switch (object.kind) {
    case Object::Kind::Tuple: return as_object(PyTuple_Type);
    case Object::Kind::List: return as_object(PyList_Type);
    case Object::Kind::Function: return as_object(PyFunction_Type);
    case Object::Kind::Method: return as_object(PyMethod_Type);
    case Object::Kind::Instance:
      for (size_t k = 0; k < object.names.size(); ++k) {
        if (slot_value(object.names[k]).as<Text>() == "_stands_for") return object.items[k].object;
      }
      return nb::getattr(object.owner, "_stands_for", object.owner).ptr();
    default: return as_object(PyGen_Type);
  }
}

PyObject* Interpreter::model_class(const Sym& value) {
  const Object* instance = graph().find(value, Object::Kind::Instance);
  const nb::handle type = instance              ? instance->owner
                          : value.is_constant() ? nb::handle(value.object).type().ptr()
                                                : python_type(value);
  return compilation.model_of_type(type);
}

uint64_t Interpreter::site() {
  uint64_t hash = site_;
  for (const Sym& root : graph().roots) {
    const Object& caller = graph()[root];
    hash = mix_site(mix_site(hash, reinterpret_cast<uintptr_t>(caller.code)), caller.position);
    for (size_t k = caller.code->local_count; k < caller.items.size(); ++k) {
      const Object* iterator = graph().find(caller.items[k], Object::Kind::Iterator);
      if (iterator) hash = mix_site(hash, iterator->position);
    }
  }
  return hash;
}

}  // namespace broadhead::compiler
