#include "io/parquet_file.h"

#include <arrow/array/util.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "expr/formats/fields.h"
#include "io/file_format.h"
#include "io/parquet_column.h"
#include "io/parquet_types.h"
#include "io/shredded_variant.h"
#include "io/value_range.h"
#include "kernels/arrow_bridge.h"
#include "kernels/type_json.h"
#include "kernels/utf8.h"

namespace broadhead {

struct ParquetFooter {
  DataFile file;
  std::shared_ptr<parquet::FileMetaData> metadata{};
  parquet::arrow::SchemaManifest manifest{};
  std::vector<Field> names{};  // of the top-level fields, without types
  bool julian = false;         // whether its ancient dates are in the Julian calendar
};

namespace {

using parquet::arrow::SchemaField;

constexpr int64_t kReadBufferBytes = 1 << 20;
constexpr int64_t kBatchBytes = 128 << 20;

template <class Read>
auto reading(const DataFile& file, Read read) {
  return reading_as("Parquet", file, read);
}

std::unique_ptr<parquet::ParquetFileReader> open(const ParquetFooter& footer) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(kReadBufferBytes);
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(footer.file.location.open(footer.file.size), properties,
                                          footer.metadata);
}

parquet::ArrowReaderProperties arrow_properties() {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  properties.set_binary_type(arrow::Type::LARGE_BINARY);
  return properties;
}

void add_leaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const SchemaField& child : field.children) add_leaves(child, leaves);
}

// INT96 holds instants, though Arrow gives them no zone. `leaf` counts the file's columns.
TypePtr with_instants(const TypePtr& type, const parquet::SchemaDescriptor& schema, int& leaf) {
  if (!type->is_nested()) {
    const bool is_int96 = schema.Column(leaf++)->physical_type() == parquet::Type::INT96;
    return is_int96 ? type_of(TypeId::Timestamp) : type;
  }
  auto result = std::make_shared<Type>(*type);
  for (Field& field : result->fields) field.type = with_instants(field.type, schema, leaf);
  return result;
}

bool uses_julian_calendar(const arrow::KeyValueMetadata* keys) {
  if (!keys) return false;
  const std::string version = keys->Get("org.apache.spark.version").ValueOr("");
  return version.starts_with("2.") || version.starts_with("3.0.") ||
         keys->Contains("org.apache.spark.legacyDateTime") ||
         keys->Contains("org.apache.spark.legacyINT96");
}

// A wanted field, and where the file has it.
struct Located {
  const SchemaField* stored = nullptr;
  TypePtr type;
  TypePtr spelled{};  // the same with the file's names for nested fields
};

Located locate(const ParquetFooter& footer, const Field& field, const Settings& settings) {
  const int index = find_field(footer.names, field.name, settings);
  if (index < 0) return {nullptr, field.type};
  const SchemaField& stored = footer.manifest.schema_fields[index];
  const TypePtr stored_type = from_arrow_type(*stored.field->type());
  const TypePtr spelled = readable_as(*stored_type, field.type, settings);
  if (!spelled) {
    throw Error(ErrorKind::Io, "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
                "The column `" + field.name + "` of " + footer.file.location.text() + " is " +
                    sql_name(*stored_type) + ", which cannot be read as " + sql_name(*field.type) +
                    ".");
  }
  return {&stored, field.type, spelled};
}

ValueRange value_range(const parquet::RowGroupMetaData& group, const Located& column) {
  if (!column.stored) return {.may_have_nulls = true, .may_have_values = false};
  if (!column.stored->is_leaf()) return {};
  const auto statistics = group.ColumnChunk(column.stored->column_index)->statistics();
  if (!statistics) return {};
  ValueRange range;
  if (statistics->HasNullCount()) {
    range.may_have_nulls = statistics->null_count() > 0;
    range.may_have_values = statistics->null_count() < group.num_rows();
  }
  std::shared_ptr<arrow::Scalar> least, greatest;
  if (!statistics->HasMinMax() ||
      !parquet::arrow::StatisticsAsScalars(*statistics, &least, &greatest).ok()) {
    return range;
  }
  if (!least || !same_type(*from_arrow_type(*least->type), *column.type)) return range;
  // Arrow's own metadata may give the values a unit that the statistics do not have.
  if (!same_type(*from_arrow_type(*column.stored->field->type()), *column.type)) return range;
  const auto row_of = [&](const arrow::Scalar& bound) {
    return from_arrow(*arrow_value(arrow::MakeArrayFromScalar(bound, 1), "statistics"),
                      column.type);
  };
  range.bounds = concat(std::vector{row_of(*least), row_of(*greatest)});
  return range;
}

int64_t batch_rows(const parquet::RowGroupMetaData& group, const Settings& settings) {
  const int64_t row_bytes = std::max<int64_t>(group.total_byte_size() / group.num_rows(), 1);
  return std::clamp<int64_t>(kBatchBytes / row_bytes, 1, settings.batch_rows);
}

// Plain columns are decoded straight into ours, and the rest by way of Arrow.
class RowGroupReader {
 public:
  RowGroupReader(const ParquetFooter& footer, RowGroupSlice range, const std::vector<Field>& fields,
                 const Settings& settings)
      : range_(range),
        batch_rows_(batch_rows(*footer.metadata->RowGroup(range.row_group), settings)) {
    if (fields.empty()) return;
    parquet::ArrowReaderProperties properties = arrow_properties();
    properties.set_batch_size(batch_rows_);
    file_ = arrow_value(
        parquet::arrow::FileReader::Make(arrow::default_memory_pool(), open(footer), properties),
        "opening");
    const auto group = file_->parquet_reader()->RowGroup(range.row_group);
    std::vector<int> leaves;
    for (const Field& field : fields) {
      const Located& column = columns_.emplace_back(locate(footer, field, settings));
      ColumnDecoder& decoder = decoders_.emplace_back();
      if (!column.stored) continue;
      if (column.stored->is_leaf()) {
        decoder = plain_decoder(*group, column.stored->column_index, column.type);
      }
      if (!decoder) add_leaves(*column.stored, leaves);
    }
    if (!leaves.empty()) {
      batches_ = arrow_value(file_->GetRecordBatchReader({range.row_group}, leaves), "opening");
    }
  }

  // The rows before the range are decoded too, which is cheap beside the work that it spreads.
  std::optional<Batch> next() {
    while (row_ < range_.end) {
      const Batch batch = decode();
      const int64_t skipped = std::max<int64_t>(range_.begin - row_, 0);
      const int64_t wanted = std::min(batch.rows, range_.end - row_) - skipped;
      row_ += batch.rows;
      if (wanted > 0) return slice(batch, skipped, wanted);
    }
    return std::nullopt;
  }

 private:
  Batch decode() {
    const auto decoded = batches_ ? arrow_value(batches_->Next(), "decoding") : nullptr;
    if (batches_ && !decoded) throw parquet::ParquetException("a row group ends early");
    Batch batch{{}, decoded ? decoded->num_rows() : std::min(batch_rows_, range_.end - row_)};
    for (size_t k = 0; const auto& [stored, type, spelled] : columns_) {
      if (const ColumnDecoder& decoder = decoders_[k++]) {
        batch.columns.push_back(decoder(batch.rows));
      } else if (!stored) {
        batch.columns.push_back(repeat_value(type, {}, batch.rows));
      } else {
        const auto array = decoded->GetColumnByName(stored->field->name());
        if (!array) throw parquet::ParquetException("two columns have one name");
        batch.columns.emplace_back(from_arrow(*array, spelled)).type = type;
      }
    }
    return batch;
  }

  RowGroupSlice range_;
  int64_t batch_rows_, row_ = 0;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::vector<Located> columns_;
  std::vector<ColumnDecoder> decoders_;
};

}  // namespace

ParquetFile::ParquetFile(const DataFile& file) {
  const auto footer = std::make_shared<ParquetFooter>(ParquetFooter{file});
  reading(file, [&] {
    footer->metadata = open(*footer)->metadata();
    if (!is_valid_utf8(footer->metadata->schema()->ToString())) {
      throw parquet::ParquetException("the name of a column is not UTF-8");
    }
    check_arrow(parquet::arrow::SchemaManifest::Make(footer->metadata->schema(),
                                                     footer->metadata->key_value_metadata(),
                                                     arrow_properties(), &footer->manifest),
                "its schema");
  });
  for (const SchemaField& stored : footer->manifest.schema_fields) {
    footer->names.push_back({stored.field->name(), nullptr});
  }
  footer->julian = uses_julian_calendar(footer->metadata->key_value_metadata().get());
  footer_ = footer;
}

TypePtr ParquetFile::schema() const {
  const auto& keys = footer_->metadata->key_value_metadata();
  if (keys && keys->Contains(kSparkSchemaKey)) {
    TypePtr declared;
    try {
      declared = type_from_json(*keys->Get(kSparkSchemaKey));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Unsupported) throw;
      throw read_failure(footer_->file.location, "Parquet", error.what());
    }
    // Other writers copy the key even when they change the columns.
    if (std::ranges::equal(declared->fields, footer_->names, {}, &Field::name, &Field::name)) {
      return all_nullable(declared);
    }
  }
  arrow::FieldVector fields;
  for (const SchemaField& stored : footer_->manifest.schema_fields) fields.push_back(stored.field);
  int leaf = 0;
  return all_nullable(
      with_instants(from_arrow_schema(arrow::Schema(fields)), *footer_->metadata->schema(), leaf));
}

std::vector<RowGroupSlice> ParquetFile::matching_row_groups(const std::vector<Field>& fields,
                                                            const std::vector<ColumnId>& ids,
                                                            const Exprs& filters,
                                                            const Settings& settings) const {
  return reading(footer_->file, [&] {
    std::vector<RowGroupSlice> matching;
    for (int index = 0; index < footer_->metadata->num_row_groups(); ++index) {
      const auto group = footer_->metadata->RowGroup(index);
      const RangeLookup range_of = [&](ColumnId id) {
        const size_t k = std::ranges::find(ids, id) - ids.begin();
        return k == ids.size() ? ValueRange()
                               : value_range(*group, locate(*footer_, fields[k], settings));
      };
      const auto may = [&](const ExprPtr& filter) { return may_match(*filter, range_of); };
      if (group->num_rows() > 0 && std::ranges::all_of(filters, may)) {
        matching.push_back({index, 0, group->num_rows()});
      }
    }
    return matching;
  });
}

BatchReader ParquetFile::read(RowGroupSlice range, const std::vector<Field>& fields,
                              const Settings& settings) const {
  std::vector<Field> stored = fields;
  std::vector<size_t> shredded;
  for (size_t k = 0; k < fields.size(); ++k) {
    const int index =
        is_variant(*fields[k].type) ? find_field(footer_->names, fields[k].name, settings) : -1;
    if (index < 0) continue;
    const TypePtr type = from_arrow_type(*footer_->manifest.schema_fields[index].field->type());
    if (is_shredded_variant(*type)) stored[k].type = all_nullable(type), shredded.push_back(k);
  }
  const auto reader = reading(footer_->file, [&] {
    return std::make_shared<RowGroupReader>(*footer_, range, stored, settings);
  });
  return [footer = footer_, reader, shredded] {
    std::optional<Batch> batch = reading(footer->file, [&] { return reader->next(); });
    for (const size_t k : shredded) {
      if (batch) batch->columns[k] = unshred_variants(batch->columns[k]);
    }
    if (batch && footer->julian && std::ranges::any_of(batch->columns, has_ancient_time)) {
      throw unsupported("the ancient dates that an older Spark wrote to " +
                        footer->file.location.text() + " in the Julian calendar");
    }
    return batch;
  };
}

}  // namespace broadhead
