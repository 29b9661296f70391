// Maps from their entries and from other maps.

#include "expr/functions/array_building.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "kernels/scalar_kernel.h"

namespace broadhead {
namespace {

using enum TypeId;

ExprPtr map_from_entries(FunctionCall& call) {
  const Type& entry = *require_array(call)->element();
  call.require(0, entry.id == Struct && entry.fields.size() == 2, R"("ARRAY" of pair "STRUCT")");
  return with_checked_keys(map_of_entries(call.args[0]), call.settings);
}

ExprPtr map_concat(FunctionCall& call) {
  if (call.size() == 0) {
    return literal(map_type(type_of(String), type_of(String), false), Value::of(Segment()));
  }
  call.unify();
  Exprs entries;
  for (const ExprPtr& map : call.args) entries.push_back(call.invoke("map_entries", {map}));
  return call.invoke("map_from_entries", {call.invoke("concat", entries)});
}

ExprPtr str_to_map(FunctionCall& call) {
  call.default_to(1, ",");
  call.default_to(2, ":");
  call.coerce({String, String, String});
  const ExprPtr pairs = call.invoke("split", {call.args[0], call.args[1]});
  const ExprPtr pair = element_variable(*pairs);
  const ExprPtr parts = call.invoke("split", {pair, call.args[2], int_literal(2)});
  const auto part = [&](int index) { return call.invoke("get", {parts, int_literal(index)}); };
  const ExprPtr entry = make_struct({"key", "value"}, {part(0), part(1)});
  const ExprPtr map = call.invoke("map_from_entries", {transform(pairs, pair->column, 0, entry)});
  if (!call.args[2]->nullable) return map;
  return case_when({call.invoke("isnotnull", {call.args[2]}), map});
}

}  // namespace

ExprPtr map_of_entries(const ExprPtr& entries) {
  const Field& entry = entries->type->fields[0];
  const Field& value = entry.type->fields[1];
  const TypePtr type = map_type(entry.type->fields[0].type, value.type, value.nullable);
  KernelPtr kernel = scalar_kernel([type](Arena& arena, Segment pairs) -> Checked<Segment> {
    if (has_null_element(pairs)) return Outcome::Null;
    const Segment map = new_segment(arena, *type, pairs.size);
    for (int32_t i = 0; i < pairs.size; ++i) {
      const auto pair = element_of(pairs, i).as<Segment>();
      for (const int k : {0, 1}) map.columns[k].set(i, field_of(pair, k));
    }
    return map;
  });
  return call("map_of_entries", type, kernel, {entries},
              entry.nullable ? Nullable::Always : Nullable::IfAnyArgumentIs);
}

ExprPtr zip_maps(FunctionCall call) {
  const TypePtr key = common_type(call.type(0).element(), call.type(1).element(), call.settings);
  if (!key) {
    throw call.mismatch("MAP_ZIP_WITH_DIFF_TYPES",
                        "Input to the `" + call.name +
                            "` should have been two maps with compatible key types, but it's [" +
                            quoted_type(call.type(0)) + ", " + quoted_type(call.type(1)) + "].");
  }
  std::vector<Field> fields{{"key", key, false}};
  for (const int i : {0, 1}) {
    fields.push_back({"value" + std::to_string(i + 1), call.type(i).fields[1].type});
    call.cast_to(i, map_type(key, fields.back().type));
  }
  call.args.push_back(
      call.invoke("array_union", {map_column(call.args[0], 0), map_column(call.args[1], 0)}));
  const TypePtr type = array_type(struct_type(std::move(fields)), false);
  return call.apply(
      type, scalar_kernel([type, key](Arena& arena, Segment left, Segment right, Segment keys) {
        const Segment rows = new_segment(arena, *type->element(), keys.size);
        return build_array(arena, *type, keys.size, [&](int32_t i) {
          const Value wanted = element_of(keys, i);
          rows.columns[0].set(i, wanted);
          for (int k = 1; const Segment& map : {left, right}) {
            const int32_t found = find_entry(*key, map, wanted);
            rows.columns[k++].set(i, found < 0 ? Value() : element_of(map, found, 1));
          }
          return Value::of(Segment{rows.columns, i, 1});
        });
      }));
}

void register_maps(Registry& registry) {
  registry.add("map_from_entries", 1, map_from_entries);
  registry.add("map_concat", {0, Arity::kAny}, map_concat);
  registry.add("str_to_map", {1, 3}, str_to_map);
}

}  // namespace broadhead
