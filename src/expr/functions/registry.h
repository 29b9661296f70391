#pragma once

#include <functional>
#include <initializer_list>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "expr/functions/function_call.h"

namespace broadhead {

// Checks and coerces the arguments, and builds the expression. The registry names it.
using Resolver = std::function<ExprPtr(FunctionCall&)>;

struct Arity {
  static constexpr int kAny = std::numeric_limits<int>::max();
  int least, most;

  Arity(int exactly) : least(exactly), most(exactly) {}
  Arity(int from, int to) : least(from), most(to) {}
};

struct Signature {
  std::vector<TypeId> parameters;
  TypeId result;
  Nullable nullable = Nullable::IfAnyArgumentIs;
};

struct Function {
  Arity arity;
  Resolver resolve;
  Namer namer{};

  // By default a column is named `function(arguments)`.
  void named(Namer how) { namer = std::move(how); }
  void named(const char* function);
  // `(left symbol right)`, or `(symbol only)`.
  void infix(const char* symbol);
};

class Registry {
 public:
  // A title in the manual, and the names under it.
  using Family = std::pair<std::string, std::vector<std::string>>;

  // Each of the `parts` adds some of its functions.
  void add_family(const char* title, std::initializer_list<void (*)(Registry&)> parts);
  const std::vector<Family>& families() const { return families_; }
  // `names` holds the function's names, separated by spaces.
  Function& add(const char* names, Arity arity, Resolver resolve);
  // For a function that is one kernel over arguments of fixed types.
  Function& add(const char* names, const Signature& signature, KernelPtr kernel,
                ErrorMaker on_failure = {});
  const Function* find(const std::string& name) const;
  // Null if there is no such function.
  ExprPtr resolve(const std::string& name, Exprs args, const Settings& settings) const;

 private:
  std::unordered_map<std::string, std::shared_ptr<Function>> functions_;
  std::vector<Family> families_;
};

const Registry& scalar_functions();
const Registry& aggregate_functions();
const Registry& window_functions();

void register_arithmetic(Registry& registry);
void register_array_edits(Registry& registry);
void register_arrays(Registry& registry);
void register_bitmap_functions(Registry& registry);
void register_bitwise(Registry& registry);
void register_calendar_functions(Registry& registry);
void register_cast_functions(Registry& registry);
void register_ciphers(Registry& registry);
void register_comparisons(Registry& registry);
void register_conditionals(Registry& registry);
void register_constructors(Registry& registry);
void register_datetime_text(Registry& registry);
void register_element_access(Registry& registry);
void register_encodings(Registry& registry);
void register_generators(Registry& registry);
void register_hashes(Registry& registry);
void register_json_and_csv(Registry& registry);
void register_like(Registry& registry);
void register_maps(Registry& registry);
void register_math(Registry& registry);
void register_number_bases(Registry& registry);
void register_number_formats(Registry& registry);
void register_printf(Registry& registry);
void register_quantile_functions(Registry& registry);
void register_regex_functions(Registry& registry);
void register_rounding(Registry& registry);
void register_task_values(Registry& registry);
void register_text(Registry& registry);
void register_text_building(Registry& registry);
void register_text_edits(Registry& registry);
void register_text_similarity(Registry& registry);
void register_theta_functions(Registry& registry);
void register_time_periods(Registry& registry);
void register_time_units(Registry& registry);
void register_time_values(Registry& registry);
void register_urls(Registry& registry);
void register_variants(Registry& registry);
void register_vectors(Registry& registry);

}  // namespace broadhead
