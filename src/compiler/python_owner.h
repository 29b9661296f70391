#pragma once

// A Python object that code without the GIL holds.

#include <nanobind/nanobind.h>

#include "kernels/memory.h"

namespace broadhead {

// The last reference may be dropped on any thread.
inline Owner own(nanobind::object object) {
  return Owner(object.release().ptr(), [](PyObject* last) {
    if (!nanobind::is_alive()) return;
    const nanobind::gil_scoped_acquire gil;
    Py_DECREF(last);
  });
}

inline nanobind::handle held(const Owner& owner) {
  return static_cast<const PyObject*>(owner.get());
}

}  // namespace broadhead
