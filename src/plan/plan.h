#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "expr/expr.h"

namespace broadhead {

class FileSource;
struct CacheEntry;

struct Attribute {
  ColumnId id = 0;
  std::string name;
  TypePtr type;
  bool nullable = true;
  std::string metadata{};
};

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

// The operators. Expressions read the inputs' columns by id. Unless it says otherwise, an operator
// has one input and gives that input's columns.
namespace op {

// No input. Gives fields `columns` of the source's schema, or those of io/file_metadata.h.
struct Scan {
  std::shared_ptr<const FileSource> source;
  std::vector<int> columns;
  Exprs filters{};  // over the output; they only skip data, so a Filter above still applies them
};
// No input.
struct Range {
  int64_t start, end, step;
  int partitions;  // 0 leaves it to the engine
};
// No input. Gives `columns` of rows that are in memory.
struct Local {
  std::shared_ptr<const std::vector<Batch>> batches;
  std::vector<int> columns;
};
// Gives `columns` of its input, which runs only if the entry is not yet filled.
struct Cached {
  std::shared_ptr<CacheEntry> entry;
  std::vector<int> columns;
};
// Gives a column for each expression.
struct Project {
  Exprs exprs;
};
// The conditions apply in order, each to the rows that passed those before it.
struct Filter {
  Exprs conditions;
};
// Gives the keys, then the aggregates: Aggregate nodes, or Udf nodes of an aggregating kind. With
// keys and no aggregate it is DISTINCT.
struct Aggregate {
  Exprs keys, aggregates;
};
struct Sort {
  std::vector<SortKey> keys;
  bool global = true;
  int64_t limit = -1;  // if not negative, only so many rows are wanted
  int partitions = 0;  // of a global sort; 0 leaves it to the engine
};
struct Limit {
  int64_t offset = 0;
  int64_t count = -1;  // negative: all
};
struct Tail {
  int64_t count;
};
enum class JoinType { Inner, Left, Right, Full, Semi, Anti };
// Two inputs. Gives the left columns and, unless Semi or Anti, the right ones.
struct Join {
  JoinType type;
  Exprs left_keys{}, right_keys{};  // of equal types, pair by pair; none for a nested loop
  std::vector<bool> null_safe{};
  ExprPtr condition{};       // what else a matching pair must meet, or null
  bool keeps_order = false;  // of the left rows, unless the type is Right
};
// Any number of inputs, whose columns have the output's types, by position.
struct Union {};
// Appends a column for each Window node. All have the same partition and order.
struct Window {
  Exprs functions;
  bool keeps_order = false;  // of its input
};
// Appends the columns of a Generator node: the position if asked, then the segment's columns.
struct Generate {
  ExprPtr generator;
};
struct Repartition {
  int partitions;  // 0 leaves it to the engine
  bool shuffle;    // if not, neighbouring partitions are joined
  // If `partitions` is given, at most one: the number of the row's partition, an Int.
  Exprs keys{};
};
// Appends a column for each Udf node of a scalar pandas or Arrow kind, iterators included.
struct EvalBatchUdfs {
  Exprs calls;
};
// mapInPandas and mapInArrow. Gives the fields of the function's result type.
struct MapPartitions {
  std::shared_ptr<UdfSite> udf;
};
// applyInPandas and applyInArrow, with two inputs for a cogroup. Of each input, the first
// `key_count` columns are the keys, and the rest is what the function receives. Gives the fields
// of the function's result type.
struct MapGroups {
  std::shared_ptr<UdfSite> udf;
  int key_count;
};

}  // namespace op

// A resolved, immutable plan.
struct Plan {
  std::variant<op::Scan, op::Range, op::Local, op::Cached, op::Project, op::Filter, op::Aggregate,
               op::Sort, op::Limit, op::Tail, op::Join, op::Union, op::Window, op::Generate,
               op::Repartition, op::EvalBatchUdfs, op::MapPartitions, op::MapGroups>
      op;
  std::vector<PlanPtr> inputs;
  std::vector<Attribute> output;
};

inline std::vector<ColumnId> output_ids(const Plan& plan) {
  std::vector<ColumnId> ids;
  ids.reserve(plan.output.size());
  for (const Attribute& attribute : plan.output) ids.push_back(attribute.id);
  return ids;
}

}  // namespace broadhead
