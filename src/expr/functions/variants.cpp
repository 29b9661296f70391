// The functions that make, search and describe variants.

#include <algorithm>
#include <map>

#include "expr/formats/type_text.h"
#include "expr/formats/variant_builder.h"
#include "expr/functions/array_building.h"
#include "expr/functions/compiled_argument.h"
#include "expr/functions/registry.h"
#include "expr/functions/variant_cast.h"
#include "kernels/number_text.h"

namespace broadhead {
namespace {

using enum TypeId;

void require_variant(FunctionCall& call) {
  if (call.is(0, Null)) call.cast_to(0, variant_type());
  call.require(0, is_variant(call.type(0)), "\"VARIANT\"");
}

Checked<Value> parse_strictly(Arena& arena, Text text) {
  static const JsonSyntax syntax(
      {{"allowSingleQuotes", "false"}, {"allowNonNumericNumbers", "false"}});
  thread_local JsonParser parser;
  const JsonNode* root = parser.parse(text, syntax);
  const Value variant = root ? variant_from_json(arena, *root) : Value();
  return {variant, !variant.is_null()};
}

ExprPtr parse_json(FunctionCall& call) {
  call.coerce(0, String);
  const KernelPtr kernel = scalar_kernel<parse_strictly>();
  if (call.is_try()) return call.apply(variant_type(), kernel, Nullable::Always);
  return call.apply(variant_type(), kernel, Nullable::IfAnyArgumentIs, [](const Row& args) {
    return malformed_record(args.get<Text>(0), "`parse_json`");
  });
}

// Such as `$.a[0]["b c"]`.
class VariantPath {
 public:
  explicit VariantPath(Text path) {
    bool is_valid = path.starts_with('$');
    for (Text rest = path.substr(is_valid); is_valid && !rest.empty();) is_valid = read_step(rest);
    if (is_valid) return;
    throw Error(ErrorKind::Runtime, "INVALID_VARIANT_GET_PATH",
                "The path `" + std::string(path) +
                    "` must be `$` followed by steps such as `[123]`, `.name` or `['name']`.");
  }

  std::optional<Variant> follow(std::optional<Variant> at) const {
    for (const Step& step : steps_) {
      if (step.index < 0) {
        at = at->find(step.name);
      } else if (at->kind() == Array && step.index < at->size()) {
        at = at->child(static_cast<int32_t>(step.index));
      } else {
        at.reset();
      }
      if (!at) break;
    }
    return at;
  }

 private:
  struct Step {
    std::string name;
    int64_t index = -1;
  };

  bool read_step(Text& rest) {
    if (rest[0] == '.') {
      const Text name = rest.substr(1, std::min(rest.find_first_of(".[", 1), rest.size()) - 1);
      rest.remove_prefix(1 + name.size());
      steps_.push_back({std::string(name)});
      return !name.empty();
    }
    const Text closing = rest.starts_with("['") ? "']" : rest.starts_with("[\"") ? "\"]" : "]";
    const size_t end = rest.find(closing, closing.size());
    if (rest[0] != '[' || end == Text::npos) return false;
    const Text word = rest.substr(closing.size(), end - closing.size());
    rest.remove_prefix(end + closing.size());
    steps_.push_back({std::string(word), closing == "]" ? parse_integer(word).value_or(-1) : -1});
    return closing != "]" || steps_.back().index >= 0;
  }

  std::vector<Step> steps_;
};

ExprPtr variant_get(FunctionCall& call) {
  require_variant(call);
  call.default_to(2, "variant");
  call.coerce(1, String);
  const Column type_name = call.required_constant(2, "type");
  call.require(2, call.is(2, String) && type_name.is_valid(0), "\"STRING\"");
  const TypePtr type = type_from_text(std::string(type_name.get(0).as<Text>()));
  call.args.pop_back();
  const CompiledArgument<VariantPath> compiled(call, 1,
                                               [](Text path) { return VariantPath(path); });
  const auto logic = [compiled](Arena& arena, Segment stored, Text path) {
    const std::optional<Variant> found = compiled(path).follow(Variant(stored));
    return found ? found->stored(arena) : Value();
  };
  const ExprPtr found = call.apply(variant_type(), scalar_kernel(logic), Nullable::Always);
  return cast(found, type, call.is_try() ? CastMode::Try : CastMode::Ansi, call.settings);
}

ExprPtr is_variant_null(FunctionCall& call) {
  require_variant(call);
  const auto logic = [](std::optional<Segment> stored) {
    return stored && Variant(*stored).kind() == Null;
  };
  return call.apply(Boolean, scalar_kernel(logic), Nullable::Never);
}

ExprPtr to_variant_object(FunctionCall& call) {
  if (const ExprPtr variant =
          call.type(0).is_nested() ? cast_to_variant(call.args[0], true) : nullptr)
    return variant;
  throw call.mismatch("CAST_WITHOUT_SUGGESTION",
                      "cannot cast " + quoted_type(call.type(0)) + " to \"VARIANT\".");
}

// Gives the position, the key if it is an object, and the value of each child.
ExprPtr variant_explode(FunctionCall& call) {
  require_variant(call);
  const TypePtr type = array_type(struct_type({{"pos", type_of(Int), false},
                                               {"key", type_of(String)},
                                               {"value", variant_type(), false}}),
                                  false);
  const auto logic = [type](Arena& arena, Segment stored) {
    const Variant parent(stored);
    const Segment rows = new_segment(arena, *type->element(), parent.size());
    return build_array(arena, *type, parent.size(), [&](int32_t i) {
      rows.columns[0].set(i, Value::of(i));
      rows.columns[1].set(i, parent.kind() == Map ? Value::of(parent.key(i)) : Value());
      rows.columns[2].set(i, parent.child(i).stored(arena));
      return Value::of(Segment{rows.columns, i, 1});
    });
  };
  return call.invoke(call.name.ends_with("_outer") ? "inline_outer" : "inline",
                     {call.apply(type, scalar_kernel(logic))});
}

// The narrowest type that holds both, or else variant.
TypePtr merged(const TypePtr& left, const TypePtr& right) {
  if (left->id == Null || same_type(*left, *right)) return right;
  if (right->id == Null) return left;
  if (left->is_numeric() && right->is_numeric()) return common_type(left, right, Settings());
  if (left->id != right->id || is_variant(*left) || is_variant(*right)) return variant_type();
  if (left->id == Array) return array_type(merged(left->element(), right->element()));
  std::map<std::string, TypePtr> members;
  for (const TypePtr& object : {left, right}) {
    for (const Field& field : object->fields) {
      TypePtr& known = members[field.name];
      known = known ? merged(known, field.type) : field.type;
    }
  }
  std::vector<Field> fields;
  for (const auto& [name, type] : members) fields.push_back({name, type});
  return struct_type(std::move(fields));
}

TypePtr type_held(const Variant& variant) {
  if (variant.kind() == TypeId::Decimal) {
    const auto [unscaled, scale] = variant.decimal();
    const auto digits = std::ranges::upper_bound(kPowersOfTen, std::max(unscaled, -unscaled)) -
                        kPowersOfTen.begin();
    return decimal_type(std::max({static_cast<int>(digits), scale, 1}), scale);
  }
  if (variant.kind() == Array) {
    TypePtr element = type_of(Null);
    for (int32_t i = 0; i < variant.size(); ++i)
      element = merged(element, type_held(variant.child(i)));
    return array_type(element);
  }
  if (variant.kind() != Map) return type_of(variant.kind());
  std::vector<Field> fields;
  for (int32_t i = 0; i < variant.size(); ++i) {
    fields.push_back({std::string(variant.key(i)), type_held(variant.child(i))});
  }
  return struct_type(std::move(fields));
}

Text schema_text(Arena& arena, const Type& type) {
  std::string name = sql_name(type);
  constexpr Text kStruct = "STRUCT<";
  bool is_quoted = false;
  for (size_t at = 0; at < name.size(); ++at) {
    is_quoted ^= name[at] == '`';
    if (!is_quoted && Text(name).substr(at).starts_with(kStruct))
      name.replace(at, kStruct.size(), "OBJECT<");
  }
  return copy_text(arena, name);
}

ExprPtr schema_of_variant(FunctionCall& call) {
  require_variant(call);
  return call.apply(String, scalar_kernel([](Arena& arena, Segment stored) {
                      return schema_text(arena, *type_held(Variant(stored)));
                    }));
}

}  // namespace

void register_variants(Registry& registry) {
  registry.add("parse_json try_parse_json", 1, parse_json);
  registry.add("variant_get try_variant_get", {2, 3}, variant_get);
  registry.add("is_variant_null", 1, is_variant_null);
  registry.add("to_variant_object", 1, to_variant_object);
  registry.add("variant_explode variant_explode_outer", 1, variant_explode);
  registry.add("schema_of_variant", 1, schema_of_variant);
}

}  // namespace broadhead
