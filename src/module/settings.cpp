#include <nanobind/stl/string.h>

#include "kernels/task.h"
#include "kernels/time_zone.h"
#include "module/bindings.h"

namespace nb = nanobind;

namespace broadhead {

void bind_settings(nb::module_& core) {
  core.def("is_time_zone", [](const std::string& name) { return TimeZone::find(name) != nullptr; });

  nb::class_<Settings>(core, "Settings")
      .def(nb::init<>())
      .def_rw("ansi", &Settings::ansi)
      .def_rw("case_sensitive", &Settings::case_sensitive)
      .def_rw("last_map_key_wins", &Settings::last_map_key_wins)
      .def_rw("legacy_time_patterns", &Settings::legacy_time_patterns)
      .def_rw("time_zone", &Settings::time_zone)
      .def_rw("threads", &Settings::threads)
      .def_rw("shuffle_partitions", &Settings::shuffle_partitions)
      .def_rw("memory_budget", &Settings::memory_budget)
      .def_rw("spill_folder", &Settings::spill_folder)
      .def_rw("force_spill", &Settings::force_spill)
      .def_rw("batch_rows", &Settings::batch_rows)
      .def_rw("python_batch_rows", &Settings::python_batch_rows)
      .def_rw("python_batch_bytes", &Settings::python_batch_bytes)
      .def_rw("compile", &Settings::compile)
      .def_rw("strict_self_check", &Settings::strict_self_check);
}

}  // namespace broadhead
