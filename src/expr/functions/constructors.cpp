#include <algorithm>

#include "expr/functions/array_building.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "expr/functions/value_text.h"
#include "kernels/scalar_kernel.h"
#include "kernels/structs.h"

namespace broadhead {
namespace {

// Builds the nested values of a whole step on shared flat columns, and not one allocation each.
// Argument i goes to column i % columns, of which an array has one and a map two.
class NestKernel final : public Kernel {
 public:
  explicit NestKernel(TypePtr type) : type_(std::move(type)) {}

  void run(KernelCall& call) const override {
    const auto columns = static_cast<int>(type_->fields.size());
    const int32_t size = call.arg_count / columns;
    int32_t lanes = 0, next = 0;
    for_each_lane(call.active, call.words(), [&](int) { ++lanes; });
    const Segment all = new_segment(call.arena, *type_, lanes * size);
    for_each_lane(call.active, call.words(), [&](int lane) {
      for (int row = 0, arg = 0; row < size; ++row) {
        for (int column = 0; column < columns; ++column) {
          all.columns[column].set(next + row, call.args[arg++].get(lane));
        }
      }
      call.out.set(lane, Value::of(Segment{all.columns, next, size}));
      next += size;
    });
  }

 private:
  TypePtr type_;
};

ExprPtr nest_arguments(const char* op, TypePtr type, Exprs values) {
  KernelPtr kernel =
      type->id == TypeId::Struct ? struct_kernel() : share_kernel(new NestKernel(type));
  return call(op, std::move(type), std::move(kernel), std::move(values), Nullable::Never);
}

bool any_nullable(const Exprs& args, size_t first, size_t step) {
  for (size_t i = first; i < args.size(); i += step) {
    if (args[i]->nullable) return true;
  }
  return false;
}

ExprPtr array(FunctionCall& call) {
  const TypePtr element = call.unify();
  return nest_arguments("array", array_type(element, any_nullable(call.args, 0, 1)), call.args);
}

// A key that is null or repeats another, or -1.
int32_t find_bad_key(Arena& arena, const Type& key, Segment entries) {
  const auto sorted = sorted_positions(arena, key, entries);
  if (!sorted.empty() && element_of(entries, sorted[0]).is_null()) return sorted[0];
  const auto repeated = std::ranges::adjacent_find(sorted, [&](int32_t a, int32_t b) {
    return compare_values(key, element_of(entries, a), element_of(entries, b)) == 0;
  });
  return repeated == sorted.end() ? -1 : *repeated;
}

// A repeated key keeps its first place and takes its last value.
ExprPtr without_repeated_keys(const ExprPtr& map) {
  const auto logic = [type = map->type](Arena& arena, Segment entries) {
    const Type& key = *type->element();
    const auto sorted = sorted_positions(arena, key, entries);
    int32_t* const last = arena.allocate<int32_t>(entries.size);
    std::fill_n(last, entries.size, -1);
    for (int32_t first = 0, i = 0; i < entries.size; ++i) {
      if (compare_values(key, element_of(entries, sorted[first]), element_of(entries, sorted[i])))
        first = i;
      last[sorted[first]] = sorted[i];
    }
    Segment kept = new_segment(arena, *type, entries.size);
    kept.size = 0;
    for (int32_t i = 0; i < entries.size; ++i) {
      if (last[i] < 0) continue;
      kept.columns[0].set(kept.size, element_of(entries, i));
      kept.columns[1].set(kept.size++, element_of(entries, last[i], 1));
    }
    return kept;
  };
  return call("without_repeated_keys", map->type, scalar_kernel(logic), {map});
}

ExprPtr map(FunctionCall& call) {
  if (call.size() % 2 != 0) throw call.wrong_count("2n (n > 0)");
  const TypePtr key = call.unify(0, 2), value = call.unify(1, 2);
  const TypePtr type = map_type(key, value, any_nullable(call.args, 1, 2));
  return with_checked_keys(nest_arguments("map", type, call.args), call.settings);
}

ExprPtr map_from_arrays(FunctionCall& call) {
  for (const int i : {0, 1}) call.require(i, call.is(i, TypeId::Array), "\"ARRAY\"");
  const Field& value = call.type(1).fields[0];
  const TypePtr type = map_type(call.type(0).element(), value.type, value.nullable);
  return with_checked_keys(
      call.apply(
          type,
          scalar_kernel([type](Arena& arena, Segment keys, Segment values) -> Checked<Segment> {
            if (keys.size != values.size) return Outcome::Fail;
            const Segment entries = new_segment(arena, *type, keys.size);
            for (int32_t i = 0; i < keys.size; ++i) {
              entries.columns[0].set(i, element_of(keys, i));
              entries.columns[1].set(i, element_of(values, i));
            }
            return entries;
          }),
          Nullable::IfAnyArgumentIs,
          fails_with(ErrorKind::Runtime, "",
                     "The key array and value array of a map must have the same length.")),
      call.settings);
}

ExprPtr named_struct(FunctionCall& call) {
  if (call.size() % 2 != 0) throw call.wrong_count("2n (n > 0)");
  std::vector<std::string> names;
  Exprs values;
  for (int i = 0; i < call.size(); i += 2) {
    const auto name = call.constant(i);
    if (!name || !call.is(i, TypeId::String) || !name->is_valid(0)) {
      throw call.mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
                          "Only foldable `STRING` expressions are allowed to appear at odd "
                          "position, but one is \"" +
                              call.args[i]->name + "\".");
    }
    names.emplace_back(name->get(0).as<Text>());
    values.push_back(call.args[i + 1]);
  }
  return make_struct(std::move(names), std::move(values));
}

}  // namespace

ExprPtr with_checked_keys(const ExprPtr& map, const Settings& settings) {
  const TypePtr key = map->type->element();
  return call("check_keys", map->type, scalar_kernel([key](Arena& arena, Segment entries) {
                return Checked<Segment>(entries, find_bad_key(arena, *key, entries) < 0);
              }),
              {settings.last_map_key_wins ? without_repeated_keys(map) : map},
              Nullable::IfAnyArgumentIs, [key](const Row& args) {
                const auto entries = args.get<Segment>(0);
                Arena arena;
                const Value bad = element_of(entries, find_bad_key(arena, *key, entries));
                if (bad.is_null()) {
                  return Error(ErrorKind::Runtime, "NULL_MAP_KEY", "Cannot use null as map key.");
                }
                std::string text = "Duplicate map key ";
                append_value(text, *key, bad, TextStyle::Cast, TimeZone::utc());
                return Error(ErrorKind::Runtime, "DUPLICATED_MAP_KEY",
                             text +
                                 " was found, please check the input data. To keep the last value, "
                                 "set \"spark.sql.mapKeyDedupPolicy\" to \"LAST_WIN\".");
              });
}

ExprPtr struct_of(TypePtr type, Exprs values) {
  return nest_arguments("struct", std::move(type), std::move(values));
}

ExprPtr make_struct(std::vector<std::string> names, Exprs values) {
  std::vector<Field> fields;
  for (size_t i = 0; i < values.size(); ++i) {
    fields.push_back({std::move(names[i]), values[i]->type, values[i]->nullable});
  }
  return struct_of(struct_type(std::move(fields)), std::move(values));
}

void register_constructors(Registry& registry) {
  registry.add("array", {0, Arity::kAny}, array);
  registry.add("map", {0, Arity::kAny}, map);
  registry.add("map_from_arrays", 2, map_from_arrays);
  registry.add("named_struct", {0, Arity::kAny}, named_struct);
}

}  // namespace broadhead
