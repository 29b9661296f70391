#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/file_listing.h"
#include "io/file_source.h"

namespace broadhead {

struct ParquetFooter;

// Rows [begin, end) of a row group.
struct RowGroupSlice {
  int row_group = 0;
  int64_t begin = 0, end = 0;
};

// A Parquet file's footer, through which its row groups are read. It keeps no file open, and may
// be shared between threads. Every error names the path.
class ParquetFile {
 public:
  explicit ParquetFile(const DataFile& file);

  TypePtr schema() const;
  // Those in which `filters` may find a row. They read `fields` by `ids`.
  std::vector<RowGroupSlice> matching_row_groups(const std::vector<Field>& fields,
                                                 const std::vector<ColumnId>& ids,
                                                 const Exprs& filters,
                                                 const Settings& settings) const;
  // Fields are found by name, and one that is missing is null.
  BatchReader read(RowGroupSlice range, const std::vector<Field>& fields,
                   const Settings& settings) const;

 private:
  std::shared_ptr<const ParquetFooter> footer_;
};

}  // namespace broadhead
