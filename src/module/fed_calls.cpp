// A function's calls inside a Python worker of Apache Spark.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "compiler/python_owner.h"
#include "exec/batches.h"
#include "exec/python/fed_call.h"
#include "exec/python/frame_fields.h"
#include "module/bindings.h"
#include "module/gil.h"
#include "module/handles.h"
#include "module/runtime.h"
#include "workers/pool.h"

namespace nb = nanobind;

namespace broadhead {
namespace {

void make_call(FedCall* self, const FunctionHandle& handle, const TypeHandle& arguments,
               const std::vector<std::string>& keywords, const Settings& settings,
               SessionRuntime& programs) {
  auto site = std::make_shared<UdfSite>();
  site->function = handle.function;
  site->arg_types = field_types(arguments.type->fields);
  site->keywords = keywords;
  new (self) FedCall(std::move(site), settings, programs);
}

Batch whole(const RowsHandle& rows) {
  return rows.batches->size() == 1 ? rows.batches->front()
                                   : concat_rows(*rows.batches, field_types(rows.schema->fields));
}

RowsHandle results(const FedCall& call, Batch batch) {
  const PythonFunction& function = *call.site().function;
  return {std::make_shared<std::vector<Batch>>(1, std::move(batch)),
          gives_frames(function.kind) ? function.result_type
                                      : struct_type(argument_fields({&function.result_type, 1}))};
}

void start_stream(FedCall& self, nb::object batches) {
  const Owner source = own(std::move(batches));
  const WithoutGil released;
  self.start_stream([source]() -> std::optional<Batch> {
    const nb::gil_scoped_acquire gil;
    const nb::object rows = nb::steal(PyIter_Next(held(source).ptr()));
    if (PyErr_Occurred()) throw nb::python_error();
    if (!rows.is_valid()) return std::nullopt;
    return whole(nb::cast<const RowsHandle&>(rows));
  });
}

void start_groups(FedCall& self, const RowsHandle& keys,
                  const std::vector<std::pair<RowsHandle, std::vector<int32_t>>>& given) {
  std::vector<GroupSteps::Side> sides;
  for (const auto& [rows, offsets] : given) {
    sides.push_back({{rows.schema->fields, whole(rows)}, {{}, offsets}});
  }
  self.start_groups(whole(keys), std::move(sides));
}

std::optional<RowsHandle> next_results(FedCall& self) {
  std::optional<Batch> batch = self.next();
  return batch ? std::optional(results(self, std::move(*batch))) : std::nullopt;
}

}  // namespace

void bind_fed_calls(nb::module_& core) {
  const nb::call_guard<WithoutGil> without_gil;
  core.def("become_worker", &become_worker);
  nb::class_<SessionRuntime>(core, "Programs").def(nb::init<>());
  nb::class_<FedCall>(core, "FedCall")
      .def("__init__", &make_call, nb::keep_alive<1, 6>())
      .def("reason", &FedCall::reason, without_gil)
      .def_prop_ro("rows", [](const FedCall& self) { return self.site().meter.total().rows; })
      .def_prop_ro("native_rows",
                   [](const FedCall& self) { return self.site().meter.total().native_rows; })
      .def(
          "on_batch",
          [](FedCall& self, const RowsHandle& args) {
            return results(self, self.on_batch(whole(args)));
          },
          without_gil)
      .def("start_stream", &start_stream)
      .def("start_groups", &start_groups, without_gil)
      .def("next", &next_results, without_gil);
}

}  // namespace broadhead
