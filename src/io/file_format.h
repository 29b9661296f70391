#pragma once

// What each format supplies to the source and the sink.

#include <memory>
#include <string>
#include <vector>

#include "io/file_listing.h"
#include "io/file_source.h"

namespace broadhead {

// What a query wants of the columns that are in the files.
struct ColumnRequest {
  std::vector<Field> stored;  // all of them, in order
  std::vector<Field> fields;
  std::vector<ColumnId> ids;  // by which `filters` read `fields`
  Exprs filters;              // they only skip data
};

// A part of one file.
struct FilePiece {
  const DataFile* file;
  std::function<BatchReader(const TaskContext&)> open;
  std::optional<int64_t> rows{};
};

// Immutable. It and the files must outlive the pieces.
class FormatReader {
 public:
  explicit FormatReader(const FileOptions& options);
  virtual ~FormatReader() = default;

  // Null if no file could be read.
  virtual TypePtr infer_schema(const std::vector<DataFile>& files) const = 0;
  // Throws if files cannot be read with these fields.
  virtual void check_schema(const Type&) const {}
  // In order, and if there are rows enough, at least as many as there are threads.
  virtual std::vector<FilePiece> split(const std::vector<const DataFile*>& files,
                                       const std::shared_ptr<const ColumnRequest>& request,
                                       QueryContext& query) const = 0;
  // For a guess at the number of rows.
  virtual double bytes_per_value() const = 0;

  // Runs `read`. False if it met a file that is damaged or gone, and the options say to skip such.
  bool unless_ignored(const std::function<void()>& read) const;
  bool may_skip_files() const { return ignores_corrupt_ || ignores_missing_; }

 protected:
  // For files that record their schemas: the first, or all merged.
  TypePtr schema_of_files(const std::vector<DataFile>& files, bool merges, const Settings& settings,
                          TypePtr (*schema_of)(const DataFile&)) const;

 private:
  bool ignores_corrupt_, ignores_missing_;
};

// Writes files of one schema with one set of options. Many threads may share it.
class FormatWriter {
 public:
  virtual ~FormatWriter() = default;
  // Such as ".snappy.parquet".
  virtual std::string extension() const = 0;
  virtual void write_file(const Location& file, const BatchReader& next) const = 0;
};

struct FileFormat {
  const char* name;
  std::unique_ptr<FormatReader> (*reader)(const FileOptions&, const Settings&);
  std::unique_ptr<FormatWriter> (*writer)(const TypePtr& row, const FileOptions&, const Settings&);
};
template <class Reader>
std::unique_ptr<FormatReader> make_reader(const FileOptions& options, const Settings& settings) {
  return std::make_unique<Reader>(options, settings);
}
template <class Writer>
std::unique_ptr<FormatWriter> make_writer(const TypePtr& row, const FileOptions& options,
                                          const Settings& settings) {
  return std::make_unique<Writer>(row, options, settings);
}

extern const FileFormat kParquetFormat, kCsvFormat, kJsonFormat, kTextFormat, kOrcFormat,
    kBinaryFormat;

// Throws if there is none.
const FileFormat& file_format(const std::string& name);

// Whether it has a date before 1582-10-15 or an instant before 1900, where the calendars differ.
bool has_ancient_time(const Column& column);

// The error to give for one from a library: that the file is gone, or else that it is damaged.
Error read_failure(const Location& file, const std::string& format, const std::string& cause);
// Runs `read`, and gives that error for those of the library.
template <class Read>
auto reading_as(const char* format, const DataFile& file, Read read) {
  try {
    return read();
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    if (own && (own->kind() != ErrorKind::Io || !own->condition().empty())) throw;
    throw read_failure(file.location, format, error.what());
  }
}
// For a file that the options would misread. `finding` goes on from its name, and names the remedy.
Error ambiguous_file(const Location& file, const std::string& finding);
// `known` lists the names that there are.
Error unknown_codec(const std::string& name, const std::string& known);

}  // namespace broadhead
