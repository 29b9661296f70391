#include <algorithm>

#include "expr/formats/fields.h"
#include "io/file_format.h"
#include "io/parquet_file.h"
#include "io/parquet_writer.h"

namespace broadhead {
namespace {

// The footer of a smaller file is left to the task that reads it, if there are files for all
// threads.
constexpr int64_t kSplitBytes = 1 << 20;

// Rows of one row group, or with no footer yet, one whole file.
struct Piece {
  const DataFile* file;
  std::optional<ParquetFile> footer{};
  RowGroupSlice rows{};
};

void add_row_groups(std::vector<Piece>& pieces, const DataFile* file, const ColumnRequest& request,
                    const Settings& settings) {
  const ParquetFile footer(*file);
  for (const RowGroupSlice& rows :
       footer.matching_row_groups(request.fields, request.ids, request.filters, settings)) {
    pieces.push_back({file, footer, rows});
  }
}

// Cuts row groups, if there are too few for the threads.
std::vector<Piece> spread(const std::vector<Piece>& pieces, const Settings& settings) {
  std::vector<Piece> parts;
  for (const Piece& piece : pieces) {
    const int64_t rows = piece.rows.end;
    const int64_t wanted = (settings.threads - 1) / std::ssize(pieces) + 1;
    const int64_t count = std::clamp<int64_t>(rows / settings.batch_rows, 1, wanted);
    for (int64_t k = 0; k < count; ++k) {
      parts.push_back({piece.file,
                       piece.footer,
                       {piece.rows.row_group, rows * k / count, rows * (k + 1) / count}});
    }
  }
  return parts;
}

BatchReader read_piece(const Piece& piece, const ColumnRequest& request, const Settings& settings) {
  if (piece.footer) return piece.footer->read(piece.rows, request.fields, settings);
  std::vector<Piece> groups;
  add_row_groups(groups, piece.file, request, settings);
  return [groups, &request, &settings, next = size_t{0}, current = BatchReader()]() mutable {
    std::optional<Batch> batch = current ? current() : std::nullopt;
    while (!batch && next < groups.size()) {
      current = read_piece(groups[next++], request, settings);
      batch = current();
    }
    return batch;
  };
}

void check_options(const FileOptions& options) {
  for (const char* name : {"datetimeRebaseMode", "int96RebaseMode"}) {
    if (lower_case(find_option(options, name).value_or("")) == "legacy") {
      throw unsupported(std::string("the LEGACY value of the option `") + name + "`");
    }
  }
  for (const auto& [key, value] : options) {
    if (key.starts_with("parquet.encryption.")) throw unsupported("Parquet encryption");
  }
}

class ParquetReader final : public FormatReader {
 public:
  ParquetReader(const FileOptions& options, const Settings& settings)
      : FormatReader(options), merges_(flag_option(options, "mergeSchema")), settings_(settings) {
    check_options(options);
  }

  TypePtr infer_schema(const std::vector<DataFile>& files) const override {
    return schema_of_files(files, merges_, settings_,
                           [](const DataFile& file) { return ParquetFile(file).schema(); });
  }

  std::vector<FilePiece> split(const std::vector<const DataFile*>& files,
                               const std::shared_ptr<const ColumnRequest>& request,
                               QueryContext& query) const override {
    std::vector<Piece> pieces;
    for (const DataFile* file : files) {
      TaskContext{query}.check_cancelled();
      if (file->size < kSplitBytes && std::ssize(files) >= query.settings.threads) {
        pieces.push_back({file});
      } else {
        unless_ignored([&] { add_row_groups(pieces, file, *request, query.settings); });
      }
    }
    std::vector<FilePiece> result;
    for (const Piece& piece : spread(pieces, query.settings)) {
      result.push_back({piece.file, [piece, request](const TaskContext& task) {
                          return read_piece(piece, *request, task.query.settings);
                        }});
      if (piece.footer && !may_skip_files()) result.back().rows = piece.rows.end - piece.rows.begin;
    }
    return result;
  }

  double bytes_per_value() const override { return 4; }

 private:
  bool merges_;
  Settings settings_;
};

std::unique_ptr<FormatWriter> checked_writer(const TypePtr& row, const FileOptions& options,
                                             const Settings&) {
  check_options(options);
  return parquet_writer(row, options);
}

}  // namespace

const FileFormat kParquetFormat{"parquet", make_reader<ParquetReader>, checked_writer};

}  // namespace broadhead
