#include "plan/scope.h"

#include <algorithm>
#include <utility>

#include "expr/functions.h"
#include "plan/added_columns.h"
#include "plan/names.h"

namespace broadhead {
namespace {

using Path = std::span<const std::string>;

constexpr size_t kMaxQualifierParts = 3;  // catalog, database, table

// A column, and the rest of the path: its name, then any fields.
struct Match {
  const NamedColumn* column = nullptr;
  Path path{};
};

std::string qualified_name(const NamedColumn& column) {
  const std::string table = column.qualifier.substr(column.qualifier.rfind('.') + 1);
  return (table.empty() ? "" : quoted_name(table) + ".") + quoted_name(column.name());
}

// The last parts of a table's name are enough.
bool has_qualifier(const NamedColumn& column, const std::string& given, const Settings& settings) {
  const std::string& whole = column.qualifier;
  if (whole.size() <= given.size()) return same_name(whole, given, settings);
  return same_name(whole.substr(whole.size() - given.size() - 1), "." + given, settings);
}

const NamedColumn* find_unique(const NamedColumns& columns, const std::string* qualifier,
                               const std::string& name, const Settings& settings) {
  std::vector<const NamedColumn*> found;
  for (const NamedColumn& column : columns) {
    if (!same_name(column.name(), name, settings)) continue;
    if (qualifier && !has_qualifier(column, *qualifier, settings)) continue;
    if (found.empty() || (found[0]->id() != column.id() && !column.is_repeat))
      found.push_back(&column);
  }
  if (found.size() <= 1) return found.empty() ? nullptr : found[0];
  std::vector<std::string> names;
  for (const NamedColumn* column : found) names.push_back(qualified_name(*column));
  std::ranges::sort(names);
  throw analysis_error("AMBIGUOUS_REFERENCE",
                       "Reference " + (qualifier ? quoted_name(*qualifier) + "." : "") +
                           quoted_name(name) + " is ambiguous, could be: [" + joined(names) + "].");
}

Match match_qualified(const NamedColumns& columns, Path path, const Settings& settings) {
  for (size_t parts = std::min(path.size() - 1, kMaxQualifierParts); parts > 0; --parts) {
    const std::string qualifier = joined(path.first(parts), ".");
    const NamedColumn* column = find_unique(columns, &qualifier, path[parts], settings);
    if (column) return {column, path.subspan(parts)};
  }
  return {};
}

Match match(const NamedColumns& columns, Path path, const Settings& settings) {
  const Match qualified = match_qualified(columns, path, settings);
  return qualified.column ? qualified : Match{find_by_name(columns, path[0], settings), path};
}

Match match(const Relation& relation, Path path, const Settings& settings) {
  const Match visible = match(relation.columns, path, settings);
  if (visible.column) return visible;
  return same_name(path[0], kFileMetadata, settings)
             ? match(relation.hidden, path, settings)
             : match_qualified(relation.hidden, path, settings);
}

const NamedColumn* find_by_id(const Relation& relation, ColumnId id) {
  const NamedColumn* visible = find_by_id(relation.columns, id);
  return visible ? visible : find_by_id(relation.hidden, id);
}

// The first match of `search`, which takes a list of columns or a relation.
template <class Search>
Match search_scope(const Scope& scope, Search search) {
  for (const NamedColumns& columns : scope.aggregated) {
    if (const Match found = search(columns); found.column) return found;
  }
  if (!scope.aggregated.empty()) return {};
  for (const Relation* relation = &scope.relation;;
       relation = &input_with_other_columns(*relation)) {
    if (const Match found = search(*relation); found.column) return found;
    if (!scope.sees_dropped_columns || !relation->transparent) break;
  }
  return search(scope.aliases);
}

// Follows a column of one DataFrame up through the joins of a relation made from it.
class ColumnTrace {
 public:
  ColumnTrace(const Relation& origin, const NamedColumn& column)
      : origin_(origin), column_(column) {}

  // Nothing if the column does not reach `start` from its DataFrame.
  std::optional<ColumnId> id_in(const Relation& start) {
    const Relation* relation = &start;
    while (relation != &origin_ && relation->inputs.size() == 1) {
      relation = relation->inputs[0].get();
    }
    if (relation == &origin_) return column_.id();
    if (relation->inputs.empty()) return std::nullopt;
    if (const auto known = joins_.find(relation); known != joins_.end()) return known->second;
    return joins_[relation] = id_in_join(*relation);
  }

 private:
  std::optional<ColumnId> id_given_by(const Relation& side) {
    const std::optional<ColumnId> id = id_in(side);
    return id && find_by_id(side, *id) ? id : std::nullopt;
  }

  std::optional<ColumnId> id_in_join(const Relation& join) {
    const Relation &left_side = *join.inputs[0], &right_side = *join.inputs[1];
    const std::optional<ColumnId> left = id_given_by(left_side);
    std::optional<ColumnId> right = id_given_by(right_side);
    if (right && join.renumbered.contains(*right)) right = join.renumbered.at(*right);
    if (!right || !find_by_id(join, *right)) return left;
    if (!left) return right;
    if ((&left_side == &origin_) != (&right_side == &origin_)) {
      return &left_side == &origin_ ? left : right;
    }
    throw analysis_error(
        "AMBIGUOUS_COLUMN_REFERENCE",
        "Column " + quoted_expr(column_.ref) +
            " is ambiguous: both sides of a join were made from its DataFrame. Give them different "
            "names with `DataFrame.alias` before joining them, and use qualified names, e.g. "
            "`df.alias(\"a\").join(df.alias(\"b\"), col(\"a.id\") > col(\"b.id\"))`.");
  }

  const Relation& origin_;
  const NamedColumn& column_;
  std::unordered_map<const Relation*, std::optional<ColumnId>> joins_;
};

// What a column of the DataFrame `origin` is in the scope, or null.
const NamedColumn* locate(const Relation& origin, const NamedColumn& column, const Scope& scope) {
  ColumnId id = column.id();
  if (scope.relation.has_self_join) {
    id = ColumnTrace(origin, column).id_in(scope.relation).value_or(id);
  }
  return search_scope(scope, [&](const auto& place) { return Match{find_by_id(place, id)}; })
      .column;
}

Error foreign_column(const std::string& name) {
  return analysis_error("CANNOT_RESOLVE_DATAFRAME_COLUMN",
                        "Cannot resolve dataframe column \"" + name +
                            "\". It's probably because of illegal references like "
                            "`df1.select(df2.col(\"a\"))`.");
}

RelationPtr dataframe_of(const Message& message, const Analysis& analysis) {
  return analysis.catalog.find_dataframe(message["plan_id"].integer());
}

std::optional<Reference> reference_to(const Match& found, const Analysis& analysis) {
  if (!found.column) return std::nullopt;
  NamedColumn column = *found.column;
  if (column.name() != found.path[0]) column.ref = with_name(column.ref, found.path[0]);
  return Reference{column, extract_fields(column.ref, found.path.subspan(1), analysis)};
}

std::optional<Reference> try_resolve_path(Path path, const Scope& scope, const Analysis& analysis) {
  const auto search = [&](const auto& place) { return match(place, path, analysis.settings); };
  return reference_to(search_scope(scope, search), analysis);
}

Error unresolved_in(const NamedColumns& columns, Path path) {
  return unresolved_column(quoted_name(path), qualified_names(columns));
}

// The columns of the scope's relation, or those of the DataFrame that the message is tied to.
NamedColumns all_columns(const Message& message, const Scope& scope, const Analysis& analysis) {
  if (!message.has("plan_id")) return scope.relation.columns;
  const RelationPtr origin = dataframe_of(message, analysis);
  if (!origin) throw foreign_column("*");
  NamedColumns columns;
  for (const NamedColumn& column : completed(*origin).columns) {
    const NamedColumn* located = locate(*origin, column, scope);
    if (!located) throw foreign_column(column.name());
    columns.push_back(*located);
  }
  return columns;
}

Outputs expand_struct(Path path, const Scope& scope, const Analysis& analysis) {
  const std::optional<Reference> parent = try_resolve_path(path, scope, analysis);
  if (!parent) {
    throw analysis_error("CANNOT_RESOLVE_STAR_EXPAND",
                         "Cannot resolve " + quoted_name(path) + ".* given input columns " +
                             joined(qualified_names(scope.relation.columns)) +
                             ". Please check that the specified table or struct exists and is "
                             "accessible in the input columns.");
  }
  if (parent->expr->type->id != TypeId::Struct || is_variant(*parent->expr->type)) {
    throw analysis_error("", "Can only star expand struct data types, and " + quoted_name(path) +
                                 " is " + quoted_type(*parent->expr->type) + ".");
  }
  Outputs outputs;
  for (const Field& field : parent->expr->type->fields) {
    const ExprPtr value = extract_fields(parent->expr, {&field.name, 1}, analysis);
    outputs.push_back({value, new_named_column(value, field.name)});
    outputs.back().column.metadata = field.metadata;
  }
  return outputs;
}

}  // namespace

std::optional<Reference> try_resolve_attribute(const Message& attribute, const Scope& scope,
                                               const Analysis& analysis) {
  const std::vector<std::string> path = name_parts(attribute["unparsed_identifier"].text());
  if (!attribute.has("plan_id")) return try_resolve_path(path, scope, analysis);
  const RelationPtr origin = dataframe_of(attribute, analysis);
  if (!origin) return std::nullopt;
  const Relation named{.plan = {},
                       .columns = origin->added ? columns_named(*origin, path) : NamedColumns(),
                       .hidden = origin->hidden};
  Match found = match(origin->added ? named : *origin, path, analysis.settings);
  if (!found.column) throw unresolved_in(completed(*origin).columns, path);
  found.column = locate(*origin, *found.column, scope);
  return reference_to(found, analysis);
}

Reference resolve_attribute(const Message& attribute, const Scope& scope,
                            const Analysis& analysis) {
  const std::string& identifier = attribute["unparsed_identifier"].text();
  if (!attribute.has("plan_id")) return resolve_identifier(identifier, scope, analysis);
  if (auto reference = try_resolve_attribute(attribute, scope, analysis)) return *reference;
  throw foreign_column(identifier);
}

Reference resolve_identifier(const std::string& identifier, const Scope& scope,
                             const Analysis& analysis) {
  const std::vector<std::string> path = name_parts(identifier);
  if (auto reference = try_resolve_path(path, scope, analysis)) return *reference;
  throw unresolved_in(scope.aggregated.empty() ? scope.relation.columns : scope.aggregated[0],
                      path);
}

Exprs self_comparison(const Message::List& args, const Scope& scope, const Analysis& analysis) {
  if (!scope.is_join_condition || args.size() != 2) return {};
  const Message &one = args[0]["unresolved_attribute"], &other = args[1]["unresolved_attribute"];
  const std::string& identifier = one["unparsed_identifier"].text();
  if (!one.has("plan_id") || one["plan_id"].integer() != other["plan_id"].integer() ||
      identifier != other["unparsed_identifier"].text()) {
    return {};
  }
  const RelationPtr origin = dataframe_of(one, analysis);
  const std::vector<std::string> path = name_parts(identifier);
  const Match found = origin ? match(completed(*origin), path, analysis.settings) : Match{};
  if (!found.column || !scope.relation.renumbered.contains(found.column->id())) return {};
  Exprs sides;
  for (const ColumnId id : {found.column->id(), scope.relation.renumbered.at(found.column->id())}) {
    sides.push_back(reference_to({find_by_id(scope.relation, id), found.path}, analysis)->expr);
  }
  return sides;
}

ExprPtr extract_fields(ExprPtr value, Path path, const Analysis& analysis) {
  for (const std::string& field : path) {
    value = extract_value(value, string_literal(field), analysis.settings);
  }
  return value;
}

ExprPtr input_file_name(const Scope& scope) {
  const NamedColumns& hidden = scope.relation.hidden;
  const auto is_file_name = [](const NamedColumn& column) { return column.name() == kFileName; };
  if (scope.aggregated.empty() && std::ranges::count_if(hidden, is_file_name) == 1) {
    return std::ranges::find_if(hidden, is_file_name)->ref;
  }
  const auto is_scan = [](const PlanPtr& node) { return is_one_of<op::Scan>(*node); };
  if (scope.relation.plan && std::ranges::none_of(nodes_bottom_up(scope.relation.plan), is_scan)) {
    return with_name(string_literal(""), kFileName);
  }
  throw analysis_error("MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
                       "input_file_name() needs rows that come from one read of files. Call it "
                       "before any union, aggregate or join with other files.");
}

Outputs expand_star(const Message& star, const Scope& scope, const Analysis& analysis) {
  const std::string& target = star["unparsed_target"].text();
  if (!target.ends_with(".*")) return passed_through(all_columns(star, scope, analysis));
  const std::vector<std::string> path = name_parts(target.substr(0, target.size() - 2));
  NamedColumns columns;
  for (const NamedColumns* list :
       {&scope.relation.hidden, &std::as_const(scope.relation.columns)}) {
    for (const NamedColumn& column : *list) {
      if (list == &scope.relation.hidden && column.name() == kFileMetadata) continue;
      if (has_qualifier(column, joined(path, "."), analysis.settings)) {
        columns.push_back(column);
      }
    }
  }
  return columns.empty() ? expand_struct(path, scope, analysis) : passed_through(columns);
}

Outputs expand_regex(const Message& regex, const Scope& scope, const Analysis& analysis) {
  const std::string& text = regex["col_name"].text();
  if (text.size() < 2 || !text.starts_with('`') || !text.ends_with('`')) {
    const Reference reference = resolve_identifier(text, scope, analysis);
    return {{reference.expr, new_named_column(reference.expr, name_parts(text).back())}};
  }
  const ExprPtr pattern = string_literal((analysis.settings.case_sensitive ? "" : "(?i)") +
                                         ("^(?:" + text.substr(1, text.size() - 2) + ")$"));
  NamedColumns columns = all_columns(regex, scope, analysis);
  std::erase_if(columns, [&](const NamedColumn& column) {
    const ExprPtr matches = analysis.function("rlike", {string_literal(column.name()), pattern});
    return !analysis.evaluate(matches)->literal.get(0).as<bool>();
  });
  return passed_through(columns);
}

Outputs passed_through(const NamedColumns& columns) {
  Outputs outputs;
  outputs.reserve(columns.size() + 1);
  for (const NamedColumn& column : columns) outputs.push_back({column.ref, column});
  return outputs;
}

const NamedColumn* find_by_name(const NamedColumns& columns, const std::string& name,
                                const Settings& settings) {
  return find_unique(columns, nullptr, name, settings);
}

std::vector<std::string> qualified_names(const NamedColumns& columns) {
  std::vector<std::string> names;
  for (const NamedColumn& column : columns) names.push_back(qualified_name(column));
  return names;
}

Error unresolved_among(const std::string& name, const NamedColumns& columns) {
  return analysis_error("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
                        "Cannot resolve column name \"" + name + "\" among (" +
                            joined_names(refs_of(columns)) + ").");
}

}  // namespace broadhead
