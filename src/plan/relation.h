#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "plan/catalog.h"
#include "plan/plan_nodes.h"

namespace broadhead {

struct AddedColumn;
struct Select;

// The names of the hidden columns that a read of files has.
constexpr char kFileName[] = "input_file_name()", kFileMetadata[] = "_metadata";

// A column as names find it.
struct NamedColumn {
  ExprPtr ref;              // has its id, name, type and nullability
  std::string qualifier{};  // of the relation that it comes from: an alias, or a dotted name
  std::string metadata{};
  // A union gives a repeated column an id of its own. Its name still means the first one.
  bool is_repeat = false;

  ColumnId id() const { return ref->column; }
  const std::string& name() const { return ref->name; }
  const TypePtr& type() const { return ref->type; }
  void allow_nulls() { ref = column_ref(id(), name(), type(), true); }
  Attribute attribute() const { return {id(), name(), type(), ref->nullable, metadata}; }
};
using NamedColumns = std::vector<NamedColumn>;

struct Relation {
  // With `added`, these two are empty until the relation is `completed`.
  mutable PlanPtr plan;
  mutable NamedColumns columns{};  // the plan's output
  // The keys that a join on names left out, which a qualifier or their own DataFrame still finds,
  // and what is known of files.
  NamedColumns hidden{};
  std::vector<RelationPtr> inputs{};
  // Whether a filter or sort above may use the input's columns, even those that are left out.
  bool transparent = false;
  // Of an aggregate, filtered or not: how to build it again, with what a filter or sort above
  // needs.
  std::shared_ptr<const Select> aggregation{};
  // Of a join: the new ids of the right columns that the left side has too.
  std::unordered_map<ColumnId, ColumnId> renumbered{};
  // Of a wide relation that only adds a column to its input.
  std::shared_ptr<AddedColumn> added{};

  // Computed by `make_relation`.
  int depth = 1;
  bool has_self_join = false;
};

RelationPtr make_relation(Relation relation);
// Its columns are the plan's, with no qualifier.
Relation relation_of(PlanPtr plan, std::vector<RelationPtr> inputs = {});
// Other rows, or another order, of the same columns. `plan` may give more columns than those.
Relation with_rows(const RelationPtr& input, PlanPtr plan);
Relation with_qualifier(const RelationPtr& input, const std::string& qualifier);

// A new column for the value of `expr`.
NamedColumn new_named_column(const ExprPtr& expr, std::string name);
std::vector<Attribute> attributes_of(const NamedColumns& columns);
Exprs refs_of(const NamedColumns& columns);
// The first column with this id, or null.
const NamedColumn* find_by_id(const NamedColumns& columns, ColumnId id);
// For operations that compare whole rows.
void check_no_maps(const NamedColumns& columns);

// Its plan, also giving the columns that `exprs` read and that its projections had left out.
PlanPtr expose_columns(const Relation& relation, const Exprs& exprs);

}  // namespace broadhead
