#include "expr/functions/coercion.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "kernels/structs.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

int find_field(const Type& row, Text name, const Settings& settings) {
  int found = -1, count = 0;
  std::string names;
  for (int i = 0; i < std::ssize(row.fields); ++i) {
    const std::string& field = row.fields[i].name;
    names += (i ? ", `" : "`") + field + "`";
    if (settings.case_sensitive ? field == name : equal_ignoring_ascii_case(field, name)) {
      found = i;
      ++count;
    }
  }
  const std::string quoted = "`" + std::string(name) + "`";
  if (count == 0) {
    throw analysis_error("FIELD_NOT_FOUND",
                         "No such struct field " + quoted + " in " + names + ".");
  }
  if (count > 1) {
    throw analysis_error("AMBIGUOUS_REFERENCE_TO_FIELDS",
                         "Ambiguous reference to the field " + quoted + ". It appears " +
                             std::to_string(count) + " times in the schema.");
  }
  return found;
}

ExprPtr extract_field(const ExprPtr& value, Text name, const Settings& settings) {
  if (value->type->id == TypeId::Struct) {
    return struct_field(value, find_field(*value->type, name, settings));
  }
  const ExprPtr element = element_variable(*value);
  return transform(value, element->column, 0, extract_field(element, name, settings));
}

ExprPtr map_value(FunctionCall& call) {
  const TypePtr map = call.args[0]->type;
  const TypePtr common = common_type(map->element(), call.args[1]->type, call.settings);
  const bool widens_keys =
      common && common->is_numeric() && map->element()->is_numeric() && call.type(1).is_numeric();
  const TypePtr key = widens_keys ? common : map->element();
  call.require(1, common || casts_implicitly(call.type(1), *key), quoted_type(*key));
  call.cast_to(0, map_type(key, map->fields[1].type, map->fields[1].nullable));
  call.cast_to(1, key);
  return call.apply(map->fields[1].type, scalar_kernel([key](Segment entries, Value wanted) {
                      const int32_t found = find_entry(*key, entries, wanted);
                      return found < 0 ? Value() : element_of(entries, found, 1);
                    }),
                    Nullable::Always);
}

Error index_out_of_bounds(const Row& args, const char* condition, const char* alternative) {
  return {ErrorKind::ArrayIndex, condition,
          "The index " + std::to_string(args.get<int32_t>(1)) +
              " is out of bounds. The array has " + std::to_string(args.get<Segment>(0).size) +
              " elements. Use " + alternative +
              " to tolerate accessing element at invalid index and return NULL instead."};
}

Checked<Value> element_from_zero(Segment array, int32_t index) {
  if (index < 0 || index >= array.size) return Outcome::Fail;
  return element_of(array, index);
}

ExprPtr array_item(FunctionCall& call, ErrorMaker on_failure) {
  call.require(0, call.is(0, TypeId::Array), "\"ARRAY\"");
  call.coerce(1, TypeId::Int);
  return call.apply(call.type(0).element(), scalar_kernel<element_from_zero>(), Nullable::Always,
                    std::move(on_failure));
}

ExprPtr element_at(FunctionCall& call) {
  if (call.is(0, TypeId::Map)) return map_value(call);
  call.require(0, call.is(0, TypeId::Array), R"(("ARRAY" or "MAP"))");
  call.coerce(1, TypeId::Int);
  const bool strict = call.is_strict();
  return call.apply(call.type(0).element(), scalar_kernel([strict](Segment array, int32_t index) {
                      const Checked<Value> element =
                          element_from_zero(array, index > 0 ? index - 1 : array.size + index);
                      return element.ok() || strict || index == 0 ? element : Outcome::Null;
                    }),
                    Nullable::Always, [](const Row& args) {
                      if (args.get<int32_t>(1) != 0) {
                        return index_out_of_bounds(args, "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                                                   "`try_element_at`");
                      }
                      return index_of_zero();
                    });
}

Resolver map_part(int column) {
  return [column](FunctionCall& call) {
    call.require(0, call.is(0, TypeId::Map), "\"MAP\"");
    return map_column(call.args[0], column);
  };
}

}  // namespace

int32_t find_entry(const Type& type, Segment entries, const Value& wanted) {
  for (int32_t i = 0; i < entries.size && !wanted.is_null(); ++i) {
    if (compare_values(type, element_of(entries, i), wanted) == 0) return i;
  }
  return -1;
}

Error index_of_zero() {
  return Error(ErrorKind::Runtime, "INVALID_INDEX_OF_ZERO",
               "The index 0 is invalid. An index shall be either < 0 or > 0 (the first "
               "element has index 1).");
}

ExprPtr struct_field(const ExprPtr& row, int field) {
  const Field& wanted = row->type->fields[field];
  return call("field " + std::to_string(field), wanted.type,
              field_kernel(field, wanted.type->slot_width()), {row},
              wanted.nullable ? Nullable::Always : Nullable::IfAnyArgumentIs);
}

ExprPtr map_column(const ExprPtr& map, int column) {
  return call(column == 0 ? "map_keys" : "map_values", array_type(map->type->fields[column].type),
              scalar_kernel([column](Segment entries) {
                if (entries.columns) entries.columns += column;
                return entries;
              }),
              {map});
}

ExprPtr element_variable(const Expr& array) {
  const Field& element = array.type->fields[0];
  return column_ref(new_column_id(), "element", element.type, element.nullable);
}

ExprPtr extract_value(const ExprPtr& value, const ExprPtr& key, const Settings& settings) {
  const Type& type = *value->type;
  if (is_variant(type) || (type.id == TypeId::Array && is_variant(*type.element()) &&
                           key->type->id == TypeId::String)) {
    throw analysis_error(
        "INVALID_EXTRACT_BASE_FIELD_TYPE",
        "Can't extract a value from \"" + value->name + "\". For a variant, use `variant_get`.");
  }
  const bool is_name =
      key->kind == ExprKind::Literal && key->type->id == TypeId::String && key->literal.is_valid(0);
  if (is_name && (type.id == TypeId::Struct ||
                  (type.id == TypeId::Array && type.element()->id == TypeId::Struct))) {
    const Text name = key->literal.get(0).as<Text>();
    return with_name(extract_field(value, name, settings), value->name + "." + std::string(name));
  }
  if (type.id == TypeId::Struct) {
    throw analysis_error(
        "INVALID_EXTRACT_FIELD_TYPE",
        "Field name should be a non-null string literal, but it's \"" + key->name + "\".");
  }
  if (!type.is_nested()) {
    throw analysis_error("INVALID_EXTRACT_BASE_FIELD_TYPE",
                         "Can't extract a value from \"" + value->name +
                             "\". Need a complex type [STRUCT, ARRAY, MAP] but got " +
                             quoted_type(type) + ".");
  }
  const std::string name = value->name + "[" + key->name + "]";
  FunctionCall call{"[]", {value, key}, settings, [&](const FunctionCall&) { return name; }};
  if (type.id == TypeId::Map) return with_name(map_value(call), name);
  return with_name(array_item(call, call.if_strict([](const Row& args) {
                     return index_out_of_bounds(args, "INVALID_ARRAY_INDEX",
                                                "the SQL function `get()`");
                   })),
                   name);
}

void register_element_access(Registry& registry) {
  registry.add("element_at try_element_at", 2, element_at);
  registry.add("get", 2, [](FunctionCall& call) { return array_item(call, {}); });
  registry.add("map_keys", 1, map_part(0));
  registry.add("map_values", 1, map_part(1));
}

}  // namespace broadhead
