// A row for each file: its path, time, length and bytes.

#include <algorithm>
#include <limits>
#include <utility>

#include "io/file_format.h"

namespace broadhead {
namespace {

const TypePtr& file_row() {
  using enum TypeId;
  static const TypePtr type = struct_type({{"path", type_of(String)},
                                           {"modificationTime", type_of(Timestamp)},
                                           {"length", type_of(Long)},
                                           {"content", type_of(Binary)}});
  return type;
}

Column read_field(const DataFile& file, const TypePtr& type) {
  if (type->id == TypeId::Timestamp)
    return repeat_value(type, Value::of(file.modified_micros / 1000 * 1000), 1);
  if (type->id == TypeId::Long) return repeat_value(type, Value::of(file.size), 1);
  if (type->id == TypeId::Binary && file.size > std::numeric_limits<int32_t>::max()) {
    throw unsupported("reading " + file.location.text() + ", of more than 2 GiB, as one value");
  }
  const auto text = std::make_shared<const std::string>(
      type->id == TypeId::String ? file.location.uri() : reading_as("bytes", file, [&] {
        return file.location.read_text();
      }));
  return repeat_value(type, Value::of(Text(*text)), 1, text);
}

class BinaryFileReader final : public FormatReader {
 public:
  BinaryFileReader(const FileOptions& options, const Settings&) : FormatReader(options) {}

  TypePtr infer_schema(const std::vector<DataFile>&) const override { return file_row(); }

  void check_schema(const Type& row) const override {
    for (const Field& field : row.fields) {
      const auto is_it = [&](const Field& known) {
        return known.name == field.name && known.type->id == field.type->id;
      };
      if (std::ranges::any_of(file_row()->fields, is_it)) continue;
      throw analysis_error(
          "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
          "The format binaryFile has the columns " + simple_name(*file_row()) + ".");
    }
  }

  std::vector<FilePiece> split(const std::vector<const DataFile*>& files,
                               const std::shared_ptr<const ColumnRequest>& request,
                               QueryContext&) const override {
    std::vector<FilePiece> pieces;
    for (const DataFile* file : files) {
      const BatchReader next = [file, request, is_read = false]() mutable -> std::optional<Batch> {
        if (std::exchange(is_read, true)) return std::nullopt;
        Batch batch{{}, 1};
        for (const Field& field : request->fields)
          batch.columns.push_back(read_field(*file, field.type));
        return batch;
      };
      pieces.push_back({file, [next](const TaskContext&) { return next; }});
    }
    return pieces;
  }

  double bytes_per_value() const override { return 10'000; }
};

std::unique_ptr<FormatWriter> no_writer(const TypePtr&, const FileOptions&, const Settings&) {
  throw unsupported("writing the format binaryFile");
}

}  // namespace

const FileFormat kBinaryFormat{"binaryFile", make_reader<BinaryFileReader>, no_writer};

}  // namespace broadhead
