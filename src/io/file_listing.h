#pragma once

#include <string>
#include <vector>

#include "io/location.h"
#include "kernels/task.h"

namespace broadhead {

struct DataFile {
  Location location;
  int64_t size = 0;
  // The names of the folders between the path that the user gave and the file.
  std::vector<std::string> folders;
  int64_t modified_micros = 0;
};

// Paths are files, folders or globs. A table has one folder, which need not exist.
enum class PathKind { Given, Table };

// The files that are not hidden, by the order of `paths` and then by name. Empty ones count
// only if there is no other.
std::vector<DataFile> list_files(const std::vector<std::string>& paths, PathKind kind,
                                 const FileOptions& options, const Settings& settings);

}  // namespace broadhead
