#include "module/handles.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "compiler/python_owner.h"
#include "expr/formats/type_text.h"
#include "io/file_source.h"
#include "kernels/type_json.h"
#include "module/arrow_stream.h"
#include "module/bindings.h"
#include "plan/analyser.h"
#include "plan/semantics.h"
#include "workers/python_values.h"

namespace nb = nanobind;

namespace broadhead {
namespace {

// A call in an expression takes three levels: the expression, the call, and its arguments.
constexpr int kMaxMessageDepth = 3 * kMaxExprDepth + 100;

std::string utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

Message::Content scalar_or_handle(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value)) return nb::cast<int64_t>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return utf8_of(value);
  if (nb::bytes bytes; nb::try_cast(value, bytes)) return std::string(bytes.c_str(), bytes.size());
  if (TypeHandle * held; nb::try_cast(value, held)) return std::any(held->type);
  if (RelationHandle * held; nb::try_cast(value, held)) return std::any(held->relation);
  if (FunctionHandle * held; nb::try_cast(value, held)) return std::any(held->function);
  return std::any(nb::cast<const RowsHandle&>(value).batches);
}

Message to_message(nb::handle value, int depth) {
  if (depth > kMaxMessageDepth) {
    throw analysis_error("", "An expression is nested more than " + std::to_string(kMaxExprDepth) +
                                 " levels deep. Split it over several columns.");
  }
  if (nb::isinstance<nb::dict>(value)) {
    Message::Fields fields;
    for (auto [name, field] : nb::borrow<nb::dict>(value)) {
      fields.emplace_back(utf8_of(name), to_message(field, depth + 1));
    }
    return Message(std::move(fields));
  }
  if (nb::isinstance<nb::list>(value)) {
    Message::List items;
    for (nb::handle item : nb::borrow<nb::list>(value))
      items.push_back(to_message(item, depth + 1));
    return Message(std::move(items));
  }
  return Message(scalar_or_handle(value));
}

FunctionHandle make_function(const std::string& name, int kind, bool deterministic,
                             const TypeHandle& result, nb::object snapshot) {
  auto digest = nb::cast<std::string>(snapshot.attr("digest"));
  return {std::make_shared<PythonFunction>(PythonFunction{.name = name,
                                                          .kind = static_cast<UdfKind>(kind),
                                                          .deterministic = deterministic,
                                                          .result_type = result.type,
                                                          .digest = std::move(digest),
                                                          .snapshot = own(std::move(snapshot))})};
}

nb::list column_names(const RelationHandle& self) {
  nb::list names;
  for (const Attribute& attribute : plan_of(*self.relation)->output) names.append(attribute.name);
  return names;
}

// New rows are no garbage, and scanning them again and again would cost more than making them.
class CollectorPause {
 public:
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

nb::list python_rows(const RowsHandle& self) {
  CollectorPause pause;
  return to_python_rows(*self.batches, self.schema->fields);
}

std::vector<std::string> input_files(const RelationHandle& self) {
  std::set<std::string> files;
  std::set<const Plan*> seen;
  std::vector<const Plan*> pending{plan_of(*self.relation).get()};
  while (!pending.empty()) {
    const Plan* plan = pending.back();
    pending.pop_back();
    if (!seen.insert(plan).second) continue;
    if (const auto* scan = std::get_if<op::Scan>(&plan->op)) {
      for (std::string& file : scan->source->files()) files.insert(std::move(file));
    }
    for (const PlanPtr& input : plan->inputs) pending.push_back(input.get());
  }
  return {files.begin(), files.end()};
}

}  // namespace

Message to_message(nb::handle value) { return to_message(value, 0); }

TypePtr schema_of(const Plan& plan) {
  std::vector<Field> fields;
  for (const Attribute& column : plan.output) {
    fields.push_back({column.name, column.type, column.nullable, column.metadata});
  }
  return struct_type(std::move(fields));
}

void bind_handles(nb::module_& core) {
  set_type_parser([](const std::string& text) {
    const nb::gil_scoped_acquire gil;
    const nb::object parsed = nb::module_::import_("broadhead.sql").attr("parse_schema")(text);
    return type_from_json(nb::cast<std::string>(parsed.attr("json")()));
  });

  nb::class_<TypeHandle>(core, "Type")
      .def(nb::new_([](const std::string& json) { return TypeHandle{type_from_json(json)}; }))
      .def_prop_ro("json", [](const TypeHandle& self) { return type_to_json(*self.type); });

  nb::class_<FunctionHandle>(core, "Function").def(nb::new_(&make_function));

  nb::class_<RelationHandle>(core, "Relation")
      .def_prop_ro("columns", &column_names)
      .def("has_column", [](const RelationHandle& self,
                            const std::string& name) { return has_column(*self.relation, name); })
      .def("same_semantics",
           [](const RelationHandle& self, const RelationHandle& other) {
             return Semantics(plan_of(*self.relation)) == Semantics(plan_of(*other.relation));
           })
      .def("semantic_hash",
           [](const RelationHandle& self) { return Semantics(plan_of(*self.relation)).hash(); })
      .def_prop_ro("schema_json",
                   [](const RelationHandle& self) {
                     return type_to_json(*schema_of(*plan_of(*self.relation)));
                   })
      .def_prop_ro("is_local",
                   [](const RelationHandle& self) {
                     return std::holds_alternative<op::Local>(plan_of(*self.relation)->op);
                   })
      .def_prop_ro("input_files", &input_files);

  nb::class_<RowsHandle>(core, "Rows")
      .def(nb::new_([](const nb::capsule& stream, const TypeHandle& schema) {
        return import_arrow_stream(stream, schema.type);
      }))
      .def(
          "__arrow_c_stream__",
          [](const RowsHandle& self, nb::handle) { return export_arrow_stream(self); },
          nb::arg("requested_schema") = nb::none())
      .def("to_list", &python_rows);
}

}  // namespace broadhead
