#include "io/file_format.h"

#include "io/parquet_types.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

constexpr char kGone[] = "FAILED_READ_FILE.FILE_NOT_EXIST", kDamaged[] = "FAILED_READ_FILE.NO_HINT";

}  // namespace

FormatReader::FormatReader(const FileOptions& options)
    : ignores_corrupt_(flag_option(options, "ignoreCorruptFiles")),
      ignores_missing_(flag_option(options, "ignoreMissingFiles")) {}

bool FormatReader::unless_ignored(const std::function<void()>& read) const {
  try {
    read();
    return true;
  } catch (const Error& error) {
    const std::string& condition = error.condition();
    if (condition == kGone ? ignores_missing_ : condition == kDamaged && ignores_corrupt_)
      return false;
    throw;
  }
}

TypePtr FormatReader::schema_of_files(const std::vector<DataFile>& files, bool merges,
                                      const Settings& settings,
                                      TypePtr (*schema_of)(const DataFile&)) const {
  TypePtr schema;
  for (const DataFile& file : files) {
    if (schema && !merges) break;
    if (file.size == 0) continue;
    unless_ignored([&] {
      const TypePtr own = schema_of(file);
      schema = schema ? merge_types(schema, own, settings) : own;
    });
  }
  return schema;
}

const FileFormat& file_format(const std::string& name) {
  for (const FileFormat* format :
       {&kParquetFormat, &kCsvFormat, &kJsonFormat, &kTextFormat, &kOrcFormat, &kBinaryFormat}) {
    if (equal_ignoring_ascii_case(name, format->name)) return *format;
  }
  throw unsupported("the file format `" + name + "`");
}

Error read_failure(const Location& file, const std::string& format, const std::string& cause) {
  if (!file.find()) {
    return {ErrorKind::Io, kGone,
            "The file " + file.text() +
                " is gone. If it was replaced, read its folder into a new DataFrame."};
  }
  return {ErrorKind::Io, kDamaged, "Cannot read " + file.text() + " as " + format + ": " + cause};
}

bool has_ancient_time(const Column& column) {
  for (int64_t row = 0; row < column.size; ++row) {
    if (!column.is_valid(row)) continue;
    if (column.type->id == TypeId::Date && column.data<int32_t>()[row] < -141'427) return true;
    if (column.type->id == TypeId::Timestamp &&
        column.data<int64_t>()[row] < -2'208'988'800'000'000) {
      return true;
    }
  }
  for (int k = 0; k < std::ssize(column.type->fields); ++k) {
    if (has_ancient_time(flatten(column, k))) return true;
  }
  return false;
}

Error ambiguous_file(const Location& file, const std::string& finding) {
  return {ErrorKind::IllegalArgument, "", "The file " + file.text() + " " + finding};
}

Error unknown_codec(const std::string& name, const std::string& known) {
  return {ErrorKind::IllegalArgument, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
          "The codec " + name + " is not available. Available codecs are " + known + "."};
}

}  // namespace broadhead
