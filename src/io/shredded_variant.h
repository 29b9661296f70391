#pragma once

// A writer of Parquet may keep the common parts of variants in typed columns beside their bytes.

#include "kernels/column.h"

namespace broadhead {

bool is_shredded_variant(const Type& stored);
Column unshred_variants(const Column& stored);

}  // namespace broadhead
