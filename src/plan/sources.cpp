#include "expr/functions.h"
#include "expr/projection.h"
#include "io/file_metadata.h"
#include "io/file_source.h"
#include "plan/added_columns.h"
#include "plan/names.h"
#include "plan/resolver.h"

namespace broadhead {
namespace {

Relation read_view(const std::string& identifier, const Analysis& analysis) {
  const std::vector<std::string> path = name_parts(identifier);
  const RelationPtr view = analysis.catalog.find_view(joined(path, "."));
  if (!view) {
    throw analysis_error("TABLE_OR_VIEW_NOT_FOUND", "The table or view " + quoted_name(path) +
                                                        " cannot be found. Verify the spelling.");
  }
  return with_qualifier(completed(view), joined(path, "."));
}

Error invalid_inline_table(const std::string& reason, const std::string& message) {
  return analysis_error("INVALID_INLINE_TABLE." + reason, "Invalid inline table. " + message);
}

Column inline_column(const Exprs& cells, const std::string& name, const Analysis& analysis) {
  TypePtr type = cells[0]->type;
  for (const ExprPtr& cell : cells) {
    type = common_type(type, cell->type, analysis.settings);
    if (!type) {
      throw invalid_inline_table(
          "INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
          "Found incompatible types in the column " + quoted_name(name) + " for inline table.");
    }
  }
  std::vector<Column> values;
  for (const ExprPtr& cell : cells) {
    std::optional<Column> value = constant_value(analysis.coerce(cell, type), analysis.settings);
    if (!value) {
      throw invalid_inline_table(
          "CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
          "Cannot evaluate the expression " + quoted_expr(cell) + " in inline table definition.");
    }
    value->type = type;
    values.push_back(std::move(*value));
  }
  return concat(values);
}

}  // namespace

Relation analyse_read(const Message& read, Analysis& analysis) {
  if (read["is_streaming"].boolean()) throw unsupported("streaming");
  if (read.has("named_table")) {
    return read_view(read["named_table"]["unparsed_identifier"].text(), analysis);
  }
  const Message& files = read["data_source"];
  FileOptions options;
  for (const auto& [key, value] : files["options"].fields()) options[key] = value.text();
  const auto open = files["is_table"].boolean() ? open_table_source : open_file_source;
  const auto source =
      open(files["format"].text(), files["paths"].texts(), options,
           files.has("schema") ? files["schema"].handle<TypePtr>() : nullptr, analysis.settings);
  const Type& schema = *source->schema();
  Relation relation = relation_of(
      make_plan(op::Scan{source, all_positions(schema.fields.size())}, {}, new_attributes(schema)));
  relation.hidden = {{column_ref(new_column_id(), kFileName, type_of(TypeId::String), false)},
                     {column_ref(new_column_id(), kFileMetadata, file_metadata_type(), false)}};
  return relation;
}

Relation analyse_range(const Message& range, Analysis&) {
  const op::Range numbers{range["start"].integer(), range["end"].integer(), range["step"].integer(),
                          static_cast<int>(range["num_partitions"].integer())};
  if (numbers.step == 0) throw Error(ErrorKind::IllegalArgument, "", "step (0) cannot be 0");
  if (range.has("num_partitions")) check_partition_count(numbers.partitions);
  return relation_of(
      make_plan(numbers, {}, {{new_column_id(), "id", type_of(TypeId::Long), false}}));
}

Relation analyse_local_relation(const Message& local, Analysis&) {
  const Type& schema = *local["schema"].handle<TypePtr>();
  const auto& batches = local["data"].handle<std::shared_ptr<const std::vector<Batch>>>();
  return relation_of(make_plan(op::Local{batches, all_positions(schema.fields.size())}, {},
                               new_attributes(schema)));
}

Relation analyse_values(const Message& values, Analysis& analysis) {
  const Relation nothing = relation_of(one_row_plan());
  Resolver resolver({.relation = nothing}, analysis);
  const Message::List& rows = values["rows"].list();
  std::vector<Exprs> cells(rows.at(0)["values"].list().size());
  for (const Message& row : rows) {
    const Message::List& items = row["values"].list();
    if (items.size() != cells.size()) {
      throw invalid_inline_table("NUM_COLUMNS_MISMATCH",
                                 "Inline table expected " + std::to_string(cells.size()) +
                                     " columns but found " + std::to_string(items.size()) +
                                     " columns in row " + std::to_string(&row - rows.data()) + ".");
    }
    for (size_t i = 0; i < items.size(); ++i) cells[i].push_back(resolver.resolve(items[i]));
  }
  Batch batch{{}, static_cast<int64_t>(rows.size())};
  std::vector<Attribute> output;
  for (const Exprs& column_cells : cells) {
    const std::string name = "col" + std::to_string(output.size() + 1);
    const Column& column = batch.columns.emplace_back(inline_column(column_cells, name, analysis));
    output.push_back({new_column_id(), name, column.type, null_count(column) > 0});
  }
  op::Local local{std::make_shared<const std::vector<Batch>>(1, batch),
                  all_positions(cells.size())};
  return relation_of(make_plan(std::move(local), {}, std::move(output)));
}

}  // namespace broadhead
