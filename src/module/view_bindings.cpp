#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "compiler/python_owner.h"
#include "module/bindings.h"
#include "module/query_watch.h"
#include "workers/python_values.h"

namespace nb = nanobind;

namespace broadhead {
namespace {

// Errors quote paths and data, which need not be UTF-8.
nb::object lenient_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::list marks_of(const FunctionView& self) {
  nb::list marks;
  for (const auto& [cause, lanes] : self.figures.marks.entries()) {
    marks.append(
        nb::make_tuple(cause.origin ? *cause.origin : Origin{}, lenient_text(cause.what), lanes));
  }
  return marks;
}

nb::list largest_groups(const FunctionView& self) {
  nb::list groups;
  for (const auto& [rows, key] : self.figures.groups.largest) {
    nb::list values;
    try {
      for (const Column& column : key.columns) values.append(to_python(column)[0]);
    } catch (const std::exception&) {
      // A built-in function's group may have a key that Python lacks, such as the year 10000.
      values.append(nb::ellipsis());
    }
    groups.append(nb::make_tuple(nb::tuple(values), rows));
  }
  return groups;
}

nb::list instructions_of(const FunctionView& self) {
  nb::list origins;
  if (!self.program) return origins;
  for (const Block& block : self.program->blocks) {
    for (const Instruction& instruction : block.instructions) {
      origins.append(instruction.origin ? *instruction.origin : Origin{});
    }
  }
  return origins;
}

void bind_function_view(nb::module_& core) {
  nb::class_<Origin>(core, "Origin")
      .def_prop_ro("file",
                   [](const Origin& self) {
                     return nb::steal(PyUnicode_DecodeFSDefault(self.file.c_str()));
                   })
      .def_ro("line", &Origin::line)
      .def_ro("column", &Origin::column)
      .def_ro("end_line", &Origin::end_line)
      .def_ro("end_column", &Origin::end_column)
      .def_ro("kernel", &Origin::kernel);

  using Self = const FunctionView&;
  nb::class_<FunctionView>(core, "FunctionView")
      .def_prop_ro("name", [](Self self) { return self.function->name; })
      .def_prop_ro("kind", [](Self self) { return static_cast<int>(self.function->kind); })
      .def_prop_ro("deterministic", [](Self self) { return self.function->deterministic; })
      .def_prop_ro("snapshot", [](Self self) { return nb::borrow(held(self.function->snapshot)); })
      .def_ro("reason", &FunctionView::reason)
      .def_prop_ro("is_pure", [](Self self) { return self.program != nullptr; })
      .def_prop_ro("instructions", &instructions_of)
      .def_prop_ro("rows", [](Self self) { return self.figures.rows; })
      .def_prop_ro("native_rows", [](Self self) { return self.figures.native_rows; })
      .def_prop_ro("worker_seconds",
                   [](Self self) { return as_seconds(self.figures.worker_nanos); })
      .def_prop_ro("native_seconds",
                   [](Self self) { return as_seconds(self.figures.native_nanos); })
      .def_prop_ro("marks", &marks_of)
      .def_prop_ro("group_counts",
                   [](Self self) {
                     const auto& counts = self.figures.groups.counts;
                     return std::vector(counts.begin(), counts.end());
                   })
      .def_prop_ro("grouped_rows", [](Self self) { return self.figures.groups.rows; })
      .def_prop_ro("largest_groups", &largest_groups);
}

}  // namespace

void bind_views(nb::module_& core) {
  bind_function_view(core);

  nb::class_<OperatorView>(core, "OperatorView")
      .def_ro("parent", &OperatorView::parent)
      .def_ro("name", &OperatorView::name)
      .def_prop_ro("detail", [](const OperatorView& self) { return lenient_text(self.detail); })
      .def_prop_ro("movement", [](const OperatorView& self) { return lenient_text(self.movement); })
      .def_ro("columns", &OperatorView::columns)
      .def_ro("functions", &OperatorView::functions)
      .def_ro("estimated_rows", &OperatorView::estimated_rows)
      .def_ro("rows", &OperatorView::rows)
      .def_prop_ro("seconds", [](const OperatorView& self) { return as_seconds(self.nanos); })
      .def_ro("bytes", &OperatorView::bytes)
      .def_ro("spilled", &OperatorView::spilled);

  nb::class_<Progress>(core, "Progress")
      .def_ro("seconds", &Progress::seconds)
      .def_ro("stage_name", &Progress::stage_name)
      .def_ro("stage", &Progress::stage)
      .def_ro("stages", &Progress::stages)
      .def_ro("rows", &Progress::rows)
      .def_ro("share", &Progress::share)
      .def_ro("slowest", &Progress::slowest);

  nb::class_<QueryRun>(core, "QueryRun")
      .def_ro("seconds", &QueryRun::seconds)
      .def_prop_ro("error", [](const QueryRun& self) { return lenient_text(self.error); })
      .def_ro("operator_count", &QueryRun::operator_count)
      .def_ro("operators", &QueryRun::operators)
      .def_ro("functions", &QueryRun::functions);

  core.def("set_profiling", [](bool is_on) { is_profiling = is_on; });
}

}  // namespace broadhead
