#include "expr/functions/registry.h"

#include <algorithm>

#include "expr/functions/pandas_functions.h"

namespace broadhead {
namespace {

Registry all_functions() {
  Registry registry;
  registry.add_family("Operators and conditions",
                      {register_comparisons, register_conditionals, register_cast_functions});
  registry.add_family("Numbers", {register_arithmetic, register_bitwise, register_math,
                                  register_number_bases, register_rounding});
  registry.add_family(
      "Text", {register_text, register_text_building, register_text_edits, register_text_similarity,
               register_like, register_regex_functions, register_urls});
  registry.add_family("Formatting and parsing numbers", {register_printf, register_number_formats});
  registry.add_family("Dates and times",
                      {register_calendar_functions, register_datetime_text, register_time_values,
                       register_time_units, register_time_periods});
  registry.add_family("Arrays, maps and structs",
                      {register_arrays, register_array_edits, register_constructors,
                       register_element_access, register_maps, register_vectors});
  registry.add_family("Generators", {register_generators});
  registry.add_family("JSON and CSV", {register_json_and_csv});
  registry.add_family("Variants", {register_variants});
  registry.add_family("Bytes, hashes and ciphers",
                      {register_encodings, register_hashes, register_ciphers});
  registry.add_family("Sketches and bitmaps", {register_bitmap_functions, register_theta_functions,
                                               register_quantile_functions});
  registry.add_family("Random numbers and the session", {register_task_values});
  registry.add_family("Functions that the pandas API calls", {register_pandas_functions});
  return registry;
}

std::string describe(Arity arity) {
  if (arity.most == Arity::kAny) return "> " + std::to_string(arity.least - 1);
  std::string counts = std::to_string(arity.least);
  for (int count = arity.least + 1; count <= arity.most; ++count) {
    counts += ", " + std::to_string(count);
  }
  return arity.least == arity.most ? counts : "[" + counts + "]";
}

}  // namespace

void Function::named(const char* function) {
  namer = [function](const FunctionCall& call) { return function + argument_list(call.args); };
}

void Function::infix(const char* symbol) {
  namer = [symbol](const FunctionCall& call) {
    const std::string left = call.size() == 2 ? call.args[0]->name + " " : "";
    return "(" + left + symbol + " " + call.args.back()->name + ")";
  };
}

void Registry::add_family(const char* title, std::initializer_list<void (*)(Registry&)> parts) {
  families_.push_back({title, {}});
  for (const auto part : parts) part(*this);
}

Function& Registry::add(const char* names, Arity arity, Resolver resolve) {
  const auto function = std::make_shared<Function>(Function{arity, std::move(resolve)});
  for (Text rest = names; !rest.empty();) {
    const Text name = rest.substr(0, rest.find(' '));
    functions_.emplace(name, function);
    families_.back().second.emplace_back(name);
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  }
  return *function;
}

Function& Registry::add(const char* names, const Signature& signature, KernelPtr kernel,
                        ErrorMaker on_failure) {
  return add(names, static_cast<int>(signature.parameters.size()), [=](FunctionCall& call) {
    call.coerce(signature.parameters);
    return call.apply(signature.result, kernel, signature.nullable, on_failure);
  });
}

const Function* Registry::find(const std::string& name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second.get();
}

ExprPtr Registry::resolve(const std::string& name, Exprs args, const Settings& settings) const {
  const Function* function = find(name);
  if (!function) return nullptr;
  FunctionCall call{name, std::move(args), settings, function->namer};
  if (call.size() < function->arity.least || call.size() > function->arity.most) {
    throw call.wrong_count(describe(function->arity));
  }
  const ExprPtr result = function->resolve(call);
  return with_name(result, call.text());
}

const Registry& scalar_functions() {
  static const Registry& registry = *new Registry(all_functions());
  return registry;
}

ExprPtr resolve_function(const std::string& name, Exprs args, const Settings& settings) {
  return scalar_functions().resolve(name, std::move(args), settings);
}

}  // namespace broadhead
