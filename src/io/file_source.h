#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expr/expr.h"
#include "expr/formats/options.h"
#include "kernels/task.h"

namespace broadhead {

// What a query wants of a source.
struct ScanRequest {
  std::vector<int> columns;   // fields of the schema
  std::vector<ColumnId> ids;  // by which `filters` read those columns
  Exprs filters;              // they only skip data
};

// Gives the next batch, or nothing at the end. No batch is empty.
using BatchReader = std::function<std::optional<Batch>()>;
// One partition of a scan, to be opened on any thread.
struct ScanPartition {
  std::function<BatchReader(const TaskContext&)> open;
  std::optional<int64_t> rows{};  // if that is known without reading them
};

// Immutable.
class FileSource {
 public:
  virtual ~FileSource() = default;
  // A struct: the files' columns, then those of the folders' names.
  virtual const TypePtr& schema() const = 0;
  // For `explain`: the format and the paths.
  virtual std::string description() const = 0;
  virtual std::vector<std::string> files() const = 0;
  // A guess from the size of the files.
  virtual double estimated_rows() const = 0;
  virtual std::vector<ScanPartition> scan(const ScanRequest& request,
                                          QueryContext& query) const = 0;
};

// The files that are there now. `paths` are files, folders or globs. A null `schema` is read from
// the files.
std::shared_ptr<const FileSource> open_file_source(const std::string& format,
                                                   const std::vector<std::string>& paths,
                                                   const FileOptions& options,
                                                   const TypePtr& schema, const Settings& settings);
// The same for a table, whose schema is known. Each query reads the files that are there by then.
std::shared_ptr<const FileSource> open_table_source(const std::string& format,
                                                    const std::vector<std::string>& paths,
                                                    const FileOptions& options,
                                                    const TypePtr& schema,
                                                    const Settings& settings);

}  // namespace broadhead
