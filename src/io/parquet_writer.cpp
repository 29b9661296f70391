#include "io/parquet_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "expr/formats/fields.h"
#include "io/parquet_types.h"
#include "kernels/arrow_bridge.h"
#include "kernels/type_json.h"

namespace broadhead {
namespace {

// A row group is the smallest piece that a reader can give to a thread.
constexpr int64_t kRowGroupRows = 500'000;
constexpr int64_t kRowGroupBytes = int64_t{128} << 20;

struct Codec {
  const char* name;
  arrow::Compression::type id;
  const char* extension;
};
constexpr Codec kCodecs[] = {
    {"snappy", arrow::Compression::SNAPPY, ".snappy"},
    {"none", arrow::Compression::UNCOMPRESSED, ""},
    {"uncompressed", arrow::Compression::UNCOMPRESSED, ""},
    {"gzip", arrow::Compression::GZIP, ".gz"},
    {"zstd", arrow::Compression::ZSTD, ".zstd"},
    {"brotli", arrow::Compression::BROTLI, ".br"},
    {"lz4", arrow::Compression::LZ4_HADOOP, ".lz4hadoop"},
    {"lz4_raw", arrow::Compression::LZ4, ".lz4raw"},
};

const Codec& codec_of(const FileOptions& options) {
  const std::string name =
      find_option(options, "compression")
          .value_or(find_option(options, "parquet.compression").value_or(kCodecs[0].name));
  std::string names;
  for (const Codec& codec : kCodecs) {
    if (lower_case(name) == codec.name) return codec;
    names += std::string(names.empty() ? "" : ", ") + codec.name;
  }
  throw unknown_codec(name, names);
}

bool is_storable(const Type& type) {
  if (type.id == TypeId::CalendarInterval) return false;
  if (type.id == TypeId::Struct && type.fields.empty()) return false;
  return std::ranges::all_of(type.fields,
                             [](const Field& field) { return is_storable(*field.type); });
}

class ParquetWriter final : public FormatWriter {
 public:
  ParquetWriter(const TypePtr& row, const FileOptions& options);

  std::string extension() const override { return std::string(codec_.extension) + ".parquet"; }
  void write_file(const Location& location, const BatchReader& next) const override;

 private:
  const Codec& codec_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<const arrow::KeyValueMetadata> metadata_;
};

ParquetWriter::ParquetWriter(const TypePtr& row, const FileOptions& options)
    : codec_(codec_of(options)) {
  for (const Field& column : row->fields) {
    if (is_storable(*column.type)) continue;
    throw analysis_error("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                         "Parquet cannot hold the column `" + column.name + "` of the type " +
                             sql_name(*column.type) + ".");
  }
  schema_ = to_arrow_schema(*storage_type(all_nullable(row)), {.large_text = true});
  metadata_ = arrow::key_value_metadata({kSparkSchemaKey}, {type_to_json(*row)});
}

void ParquetWriter::write_file(const Location& location, const BatchReader& next) const {
  const std::string doing = "Cannot write " + location.text();
  const auto file = location.create();
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(codec_.id)
                              ->max_row_group_length(kRowGroupRows)
                              ->enable_store_decimal_as_integer()
                              ->enable_page_checksum()
                              ->build();
  const auto writer = arrow_value(
      parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), file, properties),
      doing);
  int64_t group_bytes = 0;
  while (const std::optional<Batch> batch = next()) {
    if (group_bytes > kRowGroupBytes) {
      check_arrow(writer->NewBufferedRowGroup(), doing);
      group_bytes = 0;
    }
    group_bytes += byte_size(*batch);
    check_arrow(writer->WriteRecordBatch(*to_arrow(*batch, schema_)), doing);
  }
  check_arrow(writer->AddKeyValueMetadata(metadata_), doing);
  check_arrow(writer->Close(), doing);
  check_arrow(file->Close(), doing);
}

}  // namespace

std::unique_ptr<FormatWriter> parquet_writer(const TypePtr& row, const FileOptions& options) {
  return std::make_unique<ParquetWriter>(row, options);
}

}  // namespace broadhead
