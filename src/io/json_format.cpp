#include "expr/formats/json_inference.h"
#include "expr/formats/json_reader.h"
#include "expr/formats/json_writer.h"
#include "expr/formats/variant_builder.h"
#include "io/line_format.h"

namespace broadhead {
namespace {

using Kind = JsonNode::Kind;

// A record is a line, or with `multiLine` the file. It holds one object, or an array of them.
class JsonRecords {
 public:
  JsonRecords(const FileSplit& split, const LineSyntax& lines, const JsonSyntax& syntax,
              bool multi_line)
      : lines_(split, lines), syntax_(syntax), multi_line_(multi_line) {}

  // False at the end. After that `object` is null for a record that is malformed.
  bool next() {
    while (element_ == elements_end_) {
      if (!read_record()) return false;
      object_ = parser_.parse(record_, syntax_);
      if (object_ && multi_line_ && !parser_.rest().empty()) {
        throw ambiguous_file(lines_.file(),
                             "goes on after its first JSON value, with " + excerpt(parser_.rest()) +
                                 ". For a value on each line, do not set the option `multiLine`.");
      }
      if (object_ && object_->kind == Kind::Object) return true;
      if (!is_array_of_objects(object_)) return object_ = nullptr, true;
      element_ = object_->begin();
      elements_end_ = object_->end();
    }
    object_ = &*element_;
    ++element_;
    return true;
  }

  // The same, but the value may be of any kind, and an array is one value.
  bool next_whole() {
    if (!read_record()) return false;
    object_ = parser_.parse(record_, syntax_);
    return true;
  }

  const JsonNode* object() const { return object_; }
  Text record() const { return record_; }

 private:
  static bool is_array_of_objects(const JsonNode* node) {
    if (!node || node->kind != Kind::Array) return false;
    for (const JsonNode& element : *node) {
      if (element.kind != Kind::Object) return false;
    }
    return true;
  }

  bool read_record() {
    if (multi_line_) return !is_blank_line(record_ = lines_.rest());
    while (const std::optional<Text> line = lines_.next()) {
      if (lines_.is_past_end()) return false;
      if (!is_blank_line(record_ = *line)) return true;
    }
    return false;
  }

  LineReader lines_;
  const JsonSyntax& syntax_;
  bool multi_line_;
  JsonParser parser_;
  Text record_;
  const JsonNode* object_ = nullptr;
  JsonNode::Iterator element_{}, elements_end_{};
};

class JsonRows final : public RowReader {
 public:
  JsonRows(std::unique_ptr<JsonRecords> records, const JsonReader& reader,
           const std::vector<Field>& fields)
      : records_(std::move(records)), reader_(reader), fields_(fields) {}

  Outcome read(Arena& arena, const Vector* columns, int64_t row) override {
    static constexpr JsonNode kEmptyObject{Kind::Object};
    if (!records_->next()) return Outcome::End;
    const JsonNode* object = records_->object();
    const bool fits =
        reader_.read_fields(object ? *object : kEmptyObject, fields_, arena, columns, row);
    return fits && object ? Outcome::Fits : Outcome::Malformed;
  }

  Text record() const override { return records_->record(); }

 private:
  std::unique_ptr<JsonRecords> records_;
  const JsonReader& reader_;
  const std::vector<Field>& fields_;
};

// For the option `singleVariantColumn`: each record, whatever its shape, is one value.
class VariantRows final : public RowReader {
 public:
  VariantRows(std::unique_ptr<JsonRecords> records, const std::vector<Field>& fields)
      : records_(std::move(records)), fields_(fields) {}

  Outcome read(Arena& arena, const Vector* columns, int64_t row) override {
    if (!records_->next_whole()) return Outcome::End;
    const Value value =
        records_->object() ? variant_from_json(arena, *records_->object()) : Value();
    for (size_t k = 0; k < fields_.size(); ++k)
      columns[k].set(row, is_variant(*fields_[k].type) ? value : Value());
    return value.is_null() ? Outcome::Malformed : Outcome::Fits;
  }

  Text record() const override { return records_->record(); }

 private:
  std::unique_ptr<JsonRecords> records_;
  const std::vector<Field>& fields_;
};

class JsonFileReader final : public LineFormatReader {
 public:
  JsonFileReader(const FileOptions& options, const Settings& settings)
      : LineFormatReader(options, settings, flag_option(options, "multiLine")),
        may_span_lines_(!find_option(options, "multiLine")),
        variant_column_(find_option(options, "singleVariantColumn")),
        syntax_(options),
        reader_(options, settings, true),
        inference_(options, settings) {}

  TypePtr infer_schema(const std::vector<DataFile>& files) const override {
    if (variant_column_) return struct_type({{*variant_column_, variant_type()}});
    if (files.empty()) return nullptr;
    const TypePtr found = infer_from_splits(
        files, [&](const FileSplit& split) { return infer(split); }, merge_json_types);
    const TypePtr schema = found ? inference_.finish(found) : nullptr;
    return schema ? schema : struct_type({});
  }

  void check_schema(const Type& row) const override {
    check_json_schema(row);
    policy_.column_in(row.fields);
  }

 private:
  std::unique_ptr<RowReader> open(const FileSplit& split,
                                  const ColumnRequest& request) const override {
    if (variant_column_) return std::make_unique<VariantRows>(records_of(split), request.fields);
    return std::make_unique<JsonRows>(records_of(split), reader_, request.fields);
  }

  std::unique_ptr<JsonRecords> records_of(const FileSplit& split) const {
    if (split.begin == 0 && may_span_lines_) refuse_indented(split);
    return std::make_unique<JsonRecords>(split, lines_, syntax_, whole_files_);
  }

  // Its first line shows that a value goes on over several.
  void refuse_indented(const FileSplit& split) const {
    LineReader lines(split, lines_);
    std::optional<Text> line = lines.next();
    while (line && is_blank_line(*line)) line = lines.next();
    if (!line) return;
    std::string opening(line->substr(0, 64));
    std::erase_if(opening, [](char c) { return c == ' ' || c == '\t'; });
    if (opening != "[" && opening != "{" && opening != "[{") return;
    throw ambiguous_file(lines.file(),
                         "has a JSON value that spans lines. Set the option `multiLine` to true, "
                         "or to false to read each line as a record all the same.");
  }

  TypePtr infer(const FileSplit& split) const {
    using enum MalformedPolicy::Mode;
    TypePtr type = struct_type({});
    bool any_malformed = false;
    for (const auto records = records_of(split); records->next();) {
      if (records->object()) {
        type = inference_.widen(type, *records->object());
      } else if (policy_.mode == Fail) {
        throw malformed_record(records->record(), split.file->location.text());
      } else {
        any_malformed = true;
      }
    }
    if (!any_malformed || policy_.mode == Drop) return type;
    return merge_json_types(type, struct_type({{policy_.column, type_of(TypeId::String)}}));
  }

  bool may_span_lines_;
  std::optional<std::string> variant_column_;
  JsonSyntax syntax_;
  JsonReader reader_;
  JsonInference inference_;
};

class JsonFileWriter final : public LineFormatWriter {
 public:
  JsonFileWriter(TypePtr row, const FileOptions& options, const Settings& settings)
      : LineFormatWriter(".json", options), row_(std::move(row)), writer_(options, settings) {}

 private:
  bool append_row(std::string& out, Arena& scratch, Segment row) const override {
    writer_.append(out, scratch, *row_, Value::of(row));
    return true;
  }

  TypePtr row_;
  JsonWriter writer_;
};

}  // namespace

const FileFormat kJsonFormat{"json", make_reader<JsonFileReader>, make_writer<JsonFileWriter>};

}  // namespace broadhead
