#pragma once

// What a row can learn of the file that it is in. Each column has a row for each file.

#include "io/file_listing.h"
#include "kernels/column.h"

namespace broadhead {

// In the place of a field's position in a scan.
constexpr int kFileNameColumn = -1, kFileMetadataColumn = -2;

// For `input_file_name()`.
Column file_uris(const std::vector<DataFile>& files);
// For `_metadata`.
const TypePtr& file_metadata_type();
Column file_metadata(const std::vector<DataFile>& files);

}  // namespace broadhead
