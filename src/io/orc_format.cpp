// ORC, through Arrow's adapter. Spark keeps a timestamp there as the wall clock of its process.

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/array_base.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "expr/formats/fields.h"
#include "expr/formats/type_text.h"
#include "expr/functions.h"
#include "expr/projection.h"
#include "io/file_format.h"
#include "io/parquet_types.h"
#include "kernels/arrow_bridge.h"

namespace broadhead {
namespace {

namespace orc = arrow::adapters::orc;
using enum TypeId;

constexpr char kSparkTypeKey[] = "spark.sql.catalyst.type";

bool is_wall_clock(const Type& type) { return type.id == TimestampNtz; }

TypePtr with_wall_clocks(const TypePtr& type) {
  if (type->id == Timestamp) return type_of(TimestampNtz);
  auto result = std::make_shared<Type>(*type);
  for (Field& field : result->fields) field.type = with_wall_clocks(field.type);
  return result;
}

TypePtr spark_type(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::TIMESTAMP) return type_of(Timestamp);
  auto type = std::make_shared<Type>(*from_arrow_type(*field.type()));
  if (type->is_integer() && field.metadata() && field.metadata()->Contains(kSparkTypeKey)) {
    return type_from_text(*field.metadata()->Get(kSparkTypeKey));
  }
  const auto& children =
      (type->id == Map ? field.type()->field(0)->type() : field.type())->fields();
  for (size_t k = 0; k < type->fields.size(); ++k) type->fields[k].type = spark_type(*children[k]);
  return type;
}

std::string process_zone(const FileOptions& options) {
  return find_option(options, "processTimeZone").value_or("UTC");
}

void refuse_ancient_times(const Batch& batch) {
  if (std::ranges::any_of(batch.columns, has_ancient_time)) {
    throw unsupported("dates before 1582-10-15 and timestamps before 1900 in ORC");
  }
}

std::unique_ptr<orc::ORCFileReader> open(const DataFile& file) {
  return arrow_value(
      orc::ORCFileReader::Open(file.location.open(file.size), arrow::default_memory_pool()),
      "its footer");
}

class StripeReader {
 public:
  StripeReader(const DataFile& file, int64_t stripe, const ColumnRequest& request,
               const std::string& zone, const TaskContext& task)
      : file_(open(file)), fields_(request.fields), task_(task), settings_(task.query.settings) {
    settings_.time_zone = zone;
    const auto schema = arrow_value(file_->ReadSchema(), "its schema");
    std::vector<Field> names;
    for (const auto& field : schema->fields()) names.push_back({field->name(), nullptr});
    // Hive named columns by their positions.
    if (std::ranges::all_of(names,
                            [](const Field& field) { return field.name.starts_with("_col"); })) {
      names.assign(request.stored.begin(),
                   request.stored.begin() + std::min(names.size(), request.stored.size()));
    }
    std::vector<std::string> wanted;
    for (const Field& field : fields_) {
      const int index = find_field(names, field.name, settings_);
      sources_.push_back(index < 0 ? nullptr : schema->field(index));
      if (index >= 0) wanted.push_back(sources_.back()->name());
    }
    batches_ = arrow_value(file_->GetStripeReader(stripe, settings_.batch_rows, wanted), "opening");
  }

  std::optional<Batch> next() {
    const auto decoded = arrow_value(batches_->Next(), "decoding");
    if (!decoded) return std::nullopt;
    Batch batch{{}, decoded->num_rows()};
    for (size_t k = 0; k < fields_.size(); ++k) {
      const auto array = sources_[k] ? decoded->GetColumnByName(sources_[k]->name()) : nullptr;
      batch.columns.push_back(array ? convert(*array, fields_[k])
                                    : repeat_value(fields_[k].type, {}, batch.rows));
    }
    refuse_ancient_times(batch);
    return batch;
  }

 private:
  Column convert(const arrow::Array& array, const Field& field) const {
    const TypePtr stored = from_arrow_type(*array.type());
    const bool is_counted = stored->id == Long && is_wall_clock(*field.type);
    const TypePtr spelled = is_counted ? stored : readable_as(*stored, field.type, settings_);
    if (!spelled) {
      throw Error(ErrorKind::Io, "",
                  "the column `" + field.name + "` is " + sql_name(*stored) + ", not " +
                      sql_name(*field.type));
    }
    Column column = from_arrow(array, spelled);
    if (!has_part(*stored, is_wall_clock)) return column.type = field.type, column;
    column.type = with_wall_clocks(field.type);
    const ExprPtr clock = column_ref(new_column_id(), field.name, column.type, true);
    const Projection instants({cast(clock, field.type, CastMode::Ansi, settings_)},
                              {clock->column});
    return Projector(instants, task_).run({{column}, column.size}).columns[0];
  }

  std::unique_ptr<orc::ORCFileReader> file_;
  const std::vector<Field>& fields_;
  const TaskContext& task_;
  Settings settings_;
  arrow::FieldVector sources_;  // null where the file lacks the field
  std::shared_ptr<arrow::RecordBatchReader> batches_;
};

class OrcReader final : public FormatReader {
 public:
  OrcReader(const FileOptions& options, const Settings& settings)
      : FormatReader(options),
        merges_(flag_option(options, "mergeSchema")),
        zone_(process_zone(options)),
        settings_(settings) {}

  TypePtr infer_schema(const std::vector<DataFile>& files) const override {
    return schema_of_files(files, merges_, settings_, [](const DataFile& file) {
      const auto schema = reading_as(
          "ORC", file, [&] { return arrow_value(open(file)->ReadSchema(), "its schema"); });
      return all_nullable(spark_type(arrow::Field("", arrow::struct_(schema->fields()))));
    });
  }

  std::vector<FilePiece> split(const std::vector<const DataFile*>& files,
                               const std::shared_ptr<const ColumnRequest>& request,
                               QueryContext& query) const override {
    std::vector<FilePiece> pieces;
    for (const DataFile* file : files) {
      TaskContext{query}.check_cancelled();
      int64_t stripes = 0;
      unless_ignored([&] {
        stripes = reading_as("ORC", *file, [&] { return open(*file)->NumberOfStripes(); });
      });
      for (int64_t stripe = 0; stripe < stripes; ++stripe) {
        pieces.push_back({file, [=, this](const TaskContext& task) -> BatchReader {
                            const auto reader = reading_as("ORC", *file, [&] {
                              return std::make_shared<StripeReader>(*file, stripe, *request, zone_,
                                                                    task);
                            });
                            return [file, reader] {
                              return reading_as("ORC", *file, [&] { return reader->next(); });
                            };
                          }});
      }
    }
    return pieces;
  }

  double bytes_per_value() const override { return 4; }

 private:
  bool merges_;
  std::string zone_;
  Settings settings_;
};

struct Codec {
  const char* name;
  arrow::Compression::type id;
};
constexpr Codec kCodecs[] = {
    {"zstd", arrow::Compression::ZSTD},         {"snappy", arrow::Compression::SNAPPY},
    {"zlib", arrow::Compression::GZIP},         {"lz4", arrow::Compression::LZ4},
    {"none", arrow::Compression::UNCOMPRESSED}, {"uncompressed", arrow::Compression::UNCOMPRESSED}};

const Codec& codec_of(const FileOptions& options) {
  const std::string name = find_option(options, "compression").value_or(kCodecs[0].name);
  const auto codec = std::ranges::find(kCodecs, lower_case(name), &Codec::name);
  if (codec == std::end(kCodecs)) throw unknown_codec(name, "zstd, snappy, zlib, lz4, none");
  return *codec;
}

class OrcWriter final : public FormatWriter {
 public:
  OrcWriter(const TypePtr& row, const FileOptions& options, const Settings&)
      : codec_(codec_of(options)) {
    const auto is_unwritable = [](const Type& part) {
      return part.id == Null || (part.id > Timestamp && !part.is_nested()) ||
             !part.user_defined.empty();
    };
    for (const Field& field : row->fields) {
      if (has_part(*field.type, is_unwritable))
        throw unsupported("writing the column `" + field.name + "` of the type " +
                          sql_name(*field.type) + " to ORC");
    }
    // The adapter cannot record another zone, without which the repeated hour of autumn is lost.
    const std::string zone = process_zone(options);
    if (zone != "UTC" && zone != "Etc/UTC" &&
        has_part(*row, [](const Type& part) { return part.id == Timestamp; })) {
      throw unsupported("writing timestamps to ORC from a process whose time zone is not UTC");
    }
    schema_ = to_arrow_schema(*with_wall_clocks(all_nullable(row)));
  }

  std::string extension() const override {
    return codec_.id == arrow::Compression::UNCOMPRESSED ? ".orc"
                                                         : "." + std::string(codec_.name) + ".orc";
  }

  void write_file(const Location& location, const BatchReader& next) const override {
    const std::string doing = "Cannot write " + location.text();
    const auto file = location.create();
    orc::WriteOptions options;
    options.compression = codec_.id;
    const auto writer = arrow_value(orc::ORCFileWriter::Open(file.get(), options), doing);
    // A file with no rows still has its schema.
    check_arrow(writer->Write(*arrow_value(arrow::Table::MakeEmpty(schema_), doing)), doing);
    while (const std::optional<Batch> batch = next()) {
      refuse_ancient_times(*batch);
      check_arrow(writer->Write(*to_arrow(*batch, schema_)), doing);
    }
    check_arrow(writer->Close(), doing);
    check_arrow(file->Close(), doing);
  }

 private:
  const Codec& codec_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

const FileFormat kOrcFormat{"orc", make_reader<OrcReader>, make_writer<OrcWriter>};

}  // namespace broadhead
