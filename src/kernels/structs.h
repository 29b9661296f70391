#pragma once

// Kernels that make and read structs. Those of one step share their flat columns.

#include "kernels/kernel.h"

namespace broadhead {

KernelPtr struct_kernel();                     // (a value for each field) -> struct
KernelPtr field_kernel(int field, int width);  // (struct) -> value

}  // namespace broadhead
