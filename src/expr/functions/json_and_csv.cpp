// The functions that read and write JSON and CSV in a column.

#include "expr/formats/csv_values.h"
#include "expr/formats/fields.h"
#include "expr/formats/json_inference.h"
#include "expr/formats/json_path.h"
#include "expr/formats/json_reader.h"
#include "expr/formats/json_writer.h"
#include "expr/formats/type_text.h"
#include "expr/functions/compiled_argument.h"
#include "expr/functions/registry.h"

namespace broadhead {
namespace {

using Kind = JsonNode::Kind;
using Mode = MalformedPolicy::Mode;
using enum TypeId;

FileOptions options_at(const FunctionCall& call, int index) {
  if (index == call.size()) return {};
  const Type& type = call.type(index);
  const auto map = type.id == Map ? call.constant(index) : std::nullopt;
  const Segment entries = map && map->is_valid(0) ? map->get(0).as<Segment>() : Segment();
  if (!map || (entries.size > 0 && !same_type(type, *map_type(type_of(String), type_of(String))))) {
    throw analysis_error("INVALID_OPTIONS.NON_MAP_FUNCTION",
                         "The options of `" + call.name + "` must be a constant map of strings.");
  }
  FileOptions options;
  for (int32_t i = 0; i < entries.size; ++i) {
    const Value value = element_of(entries, i, 1);
    if (!value.is_null()) options.emplace(element_of(entries, i).as<Text>(), value.as<Text>());
  }
  return options;
}

std::string constant_text(const FunctionCall& call, int index, const std::string& parameter) {
  call.require(index, call.is(index, String), "\"STRING\"");
  const Column text = call.required_constant(index, parameter);
  if (!text.is_valid(0)) throw call.mismatch("UNEXPECTED_NULL", "The " + parameter + " is null.");
  return std::string(text.get(0).as<Text>());
}

// The schema and the options are no arguments of the kernel, so they go into its identity.
ExprPtr apply_to_first(const FunctionCall& call, const FileOptions& options, const TypePtr& result,
                       KernelPtr kernel, ErrorMaker on_failure = {}) {
  std::string op = op_under(call.name, call.settings);
  for (const auto& [key, value] : options)
    append_json_string(op, key), append_json_string(op, value);
  return broadhead::call(op, result, std::move(kernel), {call.args[0]}, Nullable::Always,
                         std::move(on_failure));
}

// What `from_json` and `from_csv` share.
struct Parsing {
  explicit Parsing(FunctionCall& call) : options(options_at(call, 2)), policy(options) {
    call.coerce(0, String);
    if (call.is(1, String)) {
      call.args[1] = null_literal(type_from_text(constant_text(call, 1, "schema")));
    }
    type = all_nullable(call.args[1]->type);
    if (policy.mode == Mode::Drop) {
      throw analysis_error("PARSE_MODE_UNSUPPORTED",
                           "`" + call.name + "` has the modes PERMISSIVE and FAILFAST.");
    }
    if (type->id == Struct && !is_variant(*type)) corrupt_column = policy.column_in(type->fields);
  }

  Checked<Value> result(Arena& arena, Text record, bool fits, Value value) const {
    if (!fits && policy.mode == Mode::Fail) return Outcome::Fail;
    if (corrupt_column >= 0) {
      const Value text = fits ? Value() : Value::of(copy_text(arena, record));
      value.as<Segment>().columns[corrupt_column].set(0, text);
    }
    return value;
  }

  ExprPtr apply(const FunctionCall& call, KernelPtr kernel) const {
    return apply_to_first(call, options, type, std::move(kernel),
                          [name = call.name](const Row& row) {
                            return malformed_record(row.get<Text>(0), "`" + name + "`");
                          });
  }

  FileOptions options;
  MalformedPolicy policy;
  TypePtr type;
  int corrupt_column = -1;
};

// The nodes last until this thread's next call.
const JsonNode* parse_json(Text text, const JsonSyntax& syntax) {
  thread_local JsonParser parser;
  return parser.parse(text, syntax);
}

const JsonNode* parse_leniently(Text text) {
  static const JsonSyntax syntax(
      {{"allowUnquotedControlChars", "true"}, {"allowNonNumericNumbers", "false"}});
  return parse_json(text, syntax);
}

// `write` appends the result to a string, and says whether there is one.
template <class Write>
Checked<Text> written(Arena& arena, Write write) {
  thread_local std::string text;
  text.clear();
  if (!write(text)) return Outcome::Null;
  return copy_text(arena, text);
}

Value null_fields(Arena& arena, const Type& type) {
  const Segment row = new_segment(arena, type, 1);
  for (size_t k = 0; k < type.fields.size(); ++k) row.columns[k].set_valid(0, false);
  return Value::of(row);
}

ExprPtr from_json(FunctionCall& call) {
  const Parsing parsing(call);
  if (!parsing.type->is_nested()) {
    throw call.mismatch("INVALID_JSON_SCHEMA", "The schema must be a struct, an array or a map.");
  }
  require_option(parsing.options, "singleVariantColumn", "");
  if (is_variant(*parsing.type)) {
    return call.invoke(parsing.policy.mode == Mode::Fail ? "parse_json" : "try_parse_json",
                       {call.args[0]});
  }
  check_json_schema(*parsing.type);
  return parsing.apply(call,
                       scalar_kernel([parsing, syntax = JsonSyntax(parsing.options),
                                      reader = JsonReader(parsing.options, call.settings, false)](
                                         Arena& arena, Text text) -> Checked<Value> {
                         if (is_blank_line(text)) return Outcome::Null;
                         const Type& type = *parsing.type;
                         const JsonNode* root = parse_json(text, syntax);
                         Value value;
                         bool fits = root && root->kind != Kind::Null;
                         if (fits && root->kind == Kind::Object && type.id == Array &&
                             type.element()->id == Struct && !is_variant(*type.element())) {
                           const Segment only = new_segment(arena, type, 1);
                           fits = reader.read(*root, *type.element(), arena, value);
                           only.columns[0].set(0, std::exchange(value, Value::of(only)));
                         } else if (fits) {
                           fits = reader.read(*root, type, arena, value);
                         }
                         if (value.is_null() && type.id == Struct) value = null_fields(arena, type);
                         return parsing.result(arena, text, fits, value);
                       }));
}

ExprPtr from_csv(FunctionCall& call) {
  const Parsing parsing(call);
  if (parsing.type->id != Struct) {
    throw analysis_error("INVALID_SCHEMA.NON_STRUCT_TYPE", "`from_csv` needs a struct's schema.");
  }
  check_csv_schema(*parsing.type);
  return parsing.apply(
      call, scalar_kernel([parsing, reader = CsvReader(parsing.options, call.settings)](
                              Arena& arena, Text text) {
        thread_local CsvSplitter splitter;
        splitter.split(text, reader.dialect());
        const std::vector<Text>& fields = splitter.fields();
        const Type& type = *parsing.type;
        const Segment row = new_segment(arena, type, 1);
        bool fits = true;
        size_t used = 0;
        for (int k = 0; k < std::ssize(type.fields); ++k) {
          if (k == parsing.corrupt_column) continue;
          const Text field = used < fields.size() ? fields[used] : Text();
          fits &= reader.read(*type.fields[k].type, field, arena, row.columns[k], 0);
          ++used;
        }
        return parsing.result(arena, text, fits && used == fields.size(), Value::of(row));
      }));
}

ExprPtr to_json(FunctionCall& call) {
  if (!call.type(0).is_nested()) {
    throw call.mismatch("INVALID_JSON_SCHEMA", "The input must be a struct, an array or a map.");
  }
  const FileOptions options = options_at(call, 1);
  const auto logic = [type = call.args[0]->type, writer = JsonWriter(options, call.settings)](
                         Arena& arena, Segment value) {
    return written(arena, [&](std::string& out) {
      return writer.append(out, arena, *type, Value::of(value)), true;
    });
  };
  return apply_to_first(call, options, type_of(String), scalar_kernel(logic));
}

ExprPtr to_csv(FunctionCall& call) {
  call.require(0, call.is(0, Struct), "\"STRUCT\"");
  const FileOptions options = options_at(call, 1);
  const auto logic = [type = call.args[0]->type, writer = CsvWriter(options, call.settings)](
                         Arena& arena, Segment row) {
    return written(
        arena, [&](std::string& out) { return writer.append_row(out, arena, *type, row), true; });
  };
  return apply_to_first(call, options, type_of(String), scalar_kernel(logic));
}

ExprPtr get_json_object(FunctionCall& call) {
  call.coerce({String, String});
  const CompiledArgument<JsonPath> compiled(call, 1, [](Text path) { return JsonPath(path); });
  const auto logic = [compiled](Arena& arena, Text text, Text path) {
    const JsonNode* root = parse_leniently(text);
    return written(arena,
                   [&](std::string& out) { return root && compiled(path).extract(*root, out); });
  };
  return call.apply(String, scalar_kernel(logic), Nullable::Always);
}

Value member_text(Arena& arena, const JsonNode& object, Text name) {
  const JsonNode* found = nullptr;
  for (const JsonNode& member : object) {
    if (member.name == name && member.kind != Kind::Null) found = &member;
  }
  return found ? Value::of(json_node_text(arena, *found)) : Value();
}

ExprPtr json_tuple(FunctionCall& call) {
  std::vector<Field> fields;
  for (int k = 0; k < call.size(); ++k) {
    if (!call.is(k, String))
      throw call.mismatch("NON_STRING_TYPE", "All arguments must be strings.");
    if (k > 0) fields.push_back({"c" + std::to_string(k - 1), type_of(String)});
  }
  const TypePtr type = struct_type(fields);
  const auto logic = [type](Arena& arena, Row args) {
    const Value row = null_fields(arena, *type);
    const JsonNode* root = args.is_null(0) ? nullptr : parse_leniently(args.get<Text>(0));
    for (int k = 1; k < args.size && root && root->kind == Kind::Object; ++k) {
      if (args.is_null(k)) continue;
      row.as<Segment>().columns[k - 1].set(0, member_text(arena, *root, args.get<Text>(k)));
    }
    return row;
  };
  const ExprPtr row = call.apply(type, scalar_kernel(logic), Nullable::Never);
  return call.invoke("inline", {call.invoke("array", {row})});
}

Checked<int32_t> json_array_length(Text text) {
  const JsonNode* root = parse_leniently(text);
  if (!root || root->kind != Kind::Array) return Outcome::Null;
  return root->size;
}

ExprPtr json_object_keys(FunctionCall& call) {
  call.coerce(0, String);
  const TypePtr type = array_type(type_of(String));
  const auto logic = [type](Arena& arena, Text text) -> Checked<Segment> {
    const JsonNode* root = parse_leniently(text);
    if (!root || root->kind != Kind::Object) return Outcome::Null;
    const Segment keys = new_segment(arena, *type, root->size);
    for (int32_t i = 0; const JsonNode& member : *root) {
      keys.columns[0].data<Text>()[i++] = copy_text(arena, member.name);
    }
    return keys;
  };
  return call.apply(type, scalar_kernel(logic), Nullable::Always);
}

ExprPtr schema_of_json(FunctionCall& call) {
  const std::string text = constant_text(call, 0, "json");
  const FileOptions options = options_at(call, 1);
  const JsonNode* root = parse_json(text, JsonSyntax(options));
  if (!root && !is_blank_line(text)) throw malformed_record(text, "`schema_of_json`");
  const JsonInference inference(options, call.settings);
  const TypePtr found = root ? inference.widen(type_of(Null), *root) : type_of(Null);
  TypePtr type = inference.finish(found);
  if (!type) type = found->id == Array ? array_type(struct_type({})) : struct_type({});
  return string_literal(sql_name(*type));
}

ExprPtr schema_of_csv(FunctionCall& call) {
  const std::string text = constant_text(call, 0, "csv");
  const CsvReader reader(options_at(call, 1), call.settings);
  CsvSplitter splitter;
  splitter.split(text, reader.dialect());
  std::vector<Field> fields;
  for (const Text field : splitter.fields()) {
    TypePtr type = type_of(Null);
    reader.widen(type, field);
    fields.push_back(
        {"_c" + std::to_string(fields.size()), type->id == Null ? type_of(String) : type});
  }
  return string_literal(sql_name(*struct_type(fields)));
}

std::string named_after_first(const FunctionCall& call) {
  const bool gives_map = call.name == "from_json" && call.is(1, Map);
  return gives_map ? "entries" : call.name + "(" + call.args[0]->name + ")";
}

}  // namespace

void register_json_and_csv(Registry& registry) {
  registry.add("from_json", {2, 3}, from_json).named(named_after_first);
  registry.add("from_csv", {2, 3}, from_csv).named(named_after_first);
  registry.add("to_json", {1, 2}, to_json).named(named_after_first);
  registry.add("to_csv", {1, 2}, to_csv).named(named_after_first);
  registry.add("schema_of_json", {1, 2}, schema_of_json).named(named_after_first);
  registry.add("schema_of_csv", {1, 2}, schema_of_csv).named(named_after_first);
  registry.add("get_json_object", 2, get_json_object);
  registry.add("json_tuple", {2, Arity::kAny}, json_tuple);
  registry.add("json_array_length", {{String}, Int, Nullable::Always},
               scalar_kernel<json_array_length>());
  registry.add("json_object_keys", 1, json_object_keys);
}

}  // namespace broadhead
