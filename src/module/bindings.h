#pragma once

// The parts of the module `broadhead._core`. python/broadhead/_core.pyi lists what they define.

#include <nanobind/nanobind.h>

namespace broadhead {

void translate_errors();
void bind_handles(nanobind::module_& core);
void bind_settings(nanobind::module_& core);
void bind_views(nanobind::module_& core);
void bind_engine(nanobind::module_& core);
void bind_fed_calls(nanobind::module_& core);

}  // namespace broadhead
