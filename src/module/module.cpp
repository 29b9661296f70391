#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "module/bindings.h"
#include "module/ctrl_c.h"
#include "module/gil.h"
#include "plan/function_names.h"
#include "workers/pool.h"

namespace nb = nanobind;

NB_MODULE(_core, core) {
  core.doc() = "Broadhead's engine.";
  // Programs keep DataFrames in globals and never stop their session, which is no leak.
  nb::set_leak_warnings(false);
  broadhead::translate_errors();
  broadhead::bind_handles(core);
  broadhead::bind_settings(core);
  broadhead::bind_views(core);
  broadhead::bind_engine(core);
  broadhead::bind_fed_calls(core);
  broadhead::bind_worker(core);
  core.def("stop_workers", &broadhead::stop_workers, nb::call_guard<broadhead::WithoutGil>());
  core.def("function_families", &broadhead::function_families);
  core.def("route_ctrl_c_to_main_thread", &broadhead::route_ctrl_c_to_main_thread);
  core.def("shut_down", &broadhead::shut_down);
}
