#include "io/file_source.h"

#include <algorithm>
#include <numeric>

#include "expr/formats/fields.h"
#include "expr/projection.h"
#include "io/file_format.h"
#include "io/file_metadata.h"
#include "io/partition_folders.h"

namespace broadhead {
namespace {

constexpr size_t kMaxPartitionsPerThread = 64;

// A request, split into what is in the files and what is in the names of their folders.
struct Wanted {
  ColumnRequest stored;
  Batch folder_values{};  // a row for each file
  std::vector<ColumnId> folder_ids{};
  std::vector<int> sources{};  // for each column: its place in `stored`, or ~(in `folder_values`)
};

bool reads_only(const ExprPtr& filter, const std::vector<ColumnId>& ids) {
  bool qualifies = filter->deterministic;
  walk(filter, [&](const ExprPtr& node) { return qualifies &= node->kind != ExprKind::Udf; });
  return qualifies && std::ranges::all_of(columns_read(filter), [&](ColumnId id) {
           return std::ranges::find(ids, id) != ids.end();
         });
}

std::vector<int32_t> matching_files(const Wanted& wanted, QueryContext& query) {
  std::vector<int32_t> files(wanted.folder_values.rows);
  std::iota(files.begin(), files.end(), 0);
  const TaskContext task{query};
  for (const ExprPtr& filter : wanted.stored.filters) {
    if (files.empty() || !reads_only(filter, wanted.folder_ids)) continue;
    const Projection projection({filter}, wanted.folder_ids);
    std::vector<int32_t> passed =
        true_rows(Projector(projection, task).run(take(wanted.folder_values, files)).columns[0]);
    for (int32_t& row : passed) row = files[row];
    files = std::move(passed);
  }
  return files;
}

std::optional<int64_t> total_rows(const std::vector<FilePiece>& pieces) {
  int64_t rows = 0;
  for (const FilePiece& piece : pieces) {
    if (!piece.rows) return std::nullopt;
    rows += *piece.rows;
  }
  return rows;
}

class PieceReader {
 public:
  PieceReader(const FormatReader& format, const DataFile* first_file,
              std::shared_ptr<const Wanted> wanted, std::vector<FilePiece> pieces,
              const TaskContext& task)
      : format_(format),
        first_file_(first_file),
        wanted_(std::move(wanted)),
        pieces_(std::move(pieces)),
        task_(task) {}

  std::optional<Batch> operator()() {
    for (; piece_ < pieces_.size(); ++piece_, current_ = nullptr) {
      task_.check_cancelled();
      std::optional<Batch> batch;
      format_.unless_ignored([&] {
        if (!current_) current_ = pieces_[piece_].open(task_);
        batch = current_();
      });
      if (batch) return arrange(*batch);
    }
    return std::nullopt;
  }

 private:
  Batch arrange(const Batch& stored) const {
    Batch batch{{}, stored.rows};
    for (const int source : wanted_->sources) {
      if (source >= 0) {
        batch.columns.push_back(stored.columns[source]);
      } else {
        const Column& values = wanted_->folder_values.columns[~source];
        batch.columns.push_back(repeat_value(
            values.type, values.get(pieces_[piece_].file - first_file_), batch.rows, values.heap));
      }
    }
    return batch;
  }

  const FormatReader& format_;
  const DataFile* first_file_;
  std::shared_ptr<const Wanted> wanted_;
  std::vector<FilePiece> pieces_;
  const TaskContext& task_;
  size_t piece_ = 0;
  BatchReader current_;
};

struct Origin {
  std::string format;
  std::vector<std::string> paths;
  FileOptions options;
  TypePtr declared;
  Settings settings;

  std::string description() const {
    std::string text;
    for (const std::string& path : paths) text += (text.empty() ? "" : ", ") + path;
    return format + " [" + text + "]";
  }
};

class ListedFiles final : public FileSource, public std::enable_shared_from_this<ListedFiles> {
 public:
  ListedFiles(const Origin& origin, PathKind kind)
      : description_(origin.description()),
        format_(file_format(origin.format).reader(origin.options, origin.settings)),
        files_(list_files(origin.paths, kind, origin.options, origin.settings)) {
    const TypePtr& declared = origin.declared;
    const Settings& settings = origin.settings;
    std::vector<Field> typed = declared ? declared->fields : std::vector<Field>();
    folders_ = read_partition_values(files_, typed, settings);
    if (!flag_option(origin.options, "inferPartitionTypes", true)) {
      for (const Field& field : folders_.fields)
        typed.push_back({field.name, type_of(TypeId::String)});
      folders_ = read_partition_values(files_, typed, settings);
    }
    const TypePtr stored = declared ? all_nullable(declared) : infer_schema();
    std::vector<Field> fields;
    for (const Field& field : stored->fields) {
      if (find_field(fields, field.name, settings) >= 0) {
        throw analysis_error("COLUMN_ALREADY_EXISTS",
                             "The column `" + field.name + "` occurs twice in " + description());
      }
      if (!declared || find_field(folders_.fields, field.name, settings) < 0) {
        fields.push_back(field);
      }
    }
    stored_ = fields;
    format_->check_schema(*struct_type(stored_));
    // A column that is in both the files and the folders' names takes its values from the folders.
    for (const Field& field : folders_.fields) {
      int position = find_field(fields, field.name, settings);
      if (position < 0) position = static_cast<int>(fields.size()), fields.emplace_back();
      fields[position] = field;
      folder_columns_.push_back(position);
    }
    schema_ = struct_type(std::move(fields));
  }

  const TypePtr& schema() const override { return schema_; }

  std::string description() const override { return description_; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths;
    for (const DataFile& file : files_) paths.push_back(file.location.text());
    return paths;
  }

  double estimated_rows() const override {
    double bytes = 0;
    for (const DataFile& file : files_) bytes += file.size;
    return bytes / (format_->bytes_per_value() * std::max<size_t>(schema_->fields.size(), 1));
  }

  std::vector<ScanPartition> scan(const ScanRequest& request, QueryContext& query) const override {
    const auto wanted = std::make_shared<const Wanted>(split(request));
    std::vector<const DataFile*> files;
    for (const int file : matching_files(*wanted, query)) {
      if (files_[file].size > 0) files.push_back(&files_[file]);
    }
    const std::vector<FilePiece> pieces = format_->split(files, {wanted, &wanted->stored}, query);
    const size_t count =
        std::clamp<size_t>(pieces.size(), 1, kMaxPartitionsPerThread * query.settings.threads);
    std::vector<ScanPartition> partitions;
    for (size_t k = 0; k < count; ++k) {
      const std::vector<FilePiece> share(pieces.begin() + pieces.size() * k / count,
                                         pieces.begin() + pieces.size() * (k + 1) / count);
      const auto open = [self = shared_from_this(), wanted, share](const TaskContext& task) {
        return PieceReader(*self->format_, self->files_.data(), wanted, share, task);
      };
      partitions.push_back({open, total_rows(share)});
    }
    return partitions;
  }

 private:
  TypePtr infer_schema() const {
    const TypePtr schema = format_->infer_schema(files_);
    if (schema) return schema;
    throw analysis_error("UNABLE_TO_INFER_SCHEMA",
                         "There is no file to take a schema from in " + description() +
                             ". Give the schema, or for files in subfolders, set the option "
                             "recursiveFileLookup.");
  }

  Wanted split(const ScanRequest& request) const {
    Wanted wanted{{stored_, {}, {}, request.filters}};
    wanted.folder_values.rows = folders_.values.rows;
    for (size_t k = 0; const int column : request.columns) {
      const size_t folder = std::ranges::find(folder_columns_, column) - folder_columns_.begin();
      if (folder == folder_columns_.size() && column >= 0) {
        wanted.sources.push_back(static_cast<int>(wanted.stored.fields.size()));
        wanted.stored.fields.push_back(schema_->fields[column]);
        wanted.stored.ids.push_back(request.ids[k++]);
      } else {
        wanted.sources.push_back(~static_cast<int>(wanted.folder_ids.size()));
        wanted.folder_values.columns.push_back(column == kFileNameColumn ? file_uris(files_)
                                               : column == kFileMetadataColumn
                                                   ? file_metadata(files_)
                                                   : folders_.values.columns[folder]);
        wanted.folder_ids.push_back(request.ids[k++]);
      }
    }
    return wanted;
  }

  std::string description_;
  std::unique_ptr<const FormatReader> format_;
  std::vector<DataFile> files_;
  std::vector<Field> stored_;
  PartitionValues folders_;
  std::vector<int> folder_columns_;  // their positions in the schema
  TypePtr schema_;
};

class TableSource final : public FileSource {
 public:
  explicit TableSource(Origin origin) : origin_(std::move(origin)) {}

  const TypePtr& schema() const override { return origin_.declared; }
  std::string description() const override { return origin_.description(); }
  std::vector<std::string> files() const override { return list()->files(); }
  double estimated_rows() const override { return list()->estimated_rows(); }

  std::vector<ScanPartition> scan(const ScanRequest& request, QueryContext& query) const override {
    const auto listed = list();
    ScanRequest renumbered = request;
    for (int& column : renumbered.columns) {
      if (column < 0) continue;
      column =
          find_field(listed->schema()->fields, schema()->fields[column].name, origin_.settings);
    }
    return listed->scan(renumbered, query);
  }

 private:
  std::shared_ptr<const FileSource> list() const {
    return std::make_shared<ListedFiles>(origin_, PathKind::Table);
  }

  Origin origin_;
};

}  // namespace

std::shared_ptr<const FileSource> open_file_source(const std::string& format,
                                                   const std::vector<std::string>& paths,
                                                   const FileOptions& options,
                                                   const TypePtr& schema,
                                                   const Settings& settings) {
  Origin origin{format, paths, options, schema, settings};
  if (const auto path = find_option(options, "path"); path && paths.empty()) origin.paths = {*path};
  return std::make_shared<ListedFiles>(origin, PathKind::Given);
}

std::shared_ptr<const FileSource> open_table_source(const std::string& format,
                                                    const std::vector<std::string>& paths,
                                                    const FileOptions& options,
                                                    const TypePtr& schema,
                                                    const Settings& settings) {
  return std::make_shared<TableSource>(Origin{format, paths, options, schema, settings});
}

}  // namespace broadhead
