#include "expr/functions/coercion.h"
#include "expr/functions/number_dispatch.h"
#include "expr/functions/registry.h"
#include "kernels/bits.h"

namespace broadhead {
namespace {

// Reads only validity, 64 lanes at a time.
class NullTestKernel final : public Kernel {
 public:
  explicit NullTestKernel(bool result_for_null) : flip_(result_for_null ? ~0ULL : 0) {}

  void run(KernelCall& call) const override {
    for (int word = 0; word < call.words(); ++word) {
      const uint64_t results = call.args[0].valid[word] ^ flip_;
      uint8_t* const out = call.out.data<uint8_t>() + int64_t{word} * 64;
      call.out.valid[word] |= call.active[word];
      if (call.active[word] != ~0ULL) {
        for_each_lane(call.active + word, 1, [&](int i) { out[i] = results >> i & 1; });
        continue;
      }
      for (int i = 0; i < 64; i += 8) {
        const uint64_t bytes = unpack_flags(results >> i);
        std::memcpy(out + i, &bytes, sizeof(bytes));
      }
    }
  }

 private:
  uint64_t flip_;
};

void add_null_test(Registry& registry, const char* op, bool result_for_null) {
  const KernelPtr kernel = share_kernel(new NullTestKernel(result_for_null));
  const char* const suffix = result_for_null ? " IS NULL)" : " IS NOT NULL)";
  registry
      .add(op, 1,
           [=](FunctionCall& test) {
             return call(op, type_of(TypeId::Boolean), kernel, test.args, Nullable::Never);
           })
      .named([=](const FunctionCall& test) { return "(" + test.args[0]->name + suffix; });
}

void coerce_condition(FunctionCall& call, int index) {
  call.require(index,
               call.is(index, TypeId::Boolean) || call.is(index, TypeId::Null) ||
                   (call.is(index, TypeId::String) && call.settings.ansi),
               "\"BOOLEAN\"");
  call.coerce(index, TypeId::Boolean);
}

Resolver connective(ExprPtr (*combine)(ExprPtr, ExprPtr)) {
  return [combine](FunctionCall& call) {
    unify_operands(call);
    for (const int i : {0, 1}) coerce_condition(call, i);
    return combine(call.args[0], call.args[1]);
  };
}

ExprPtr logical_not(FunctionCall& negation) {
  coerce_condition(negation, 0);
  return call("not", type_of(TypeId::Boolean), simd_kernel([](bool x) { return !x; }),
              negation.args);
}

ExprPtr when(FunctionCall& call) {
  std::vector<int> values;
  for (int i = 0; i + 1 < call.size(); i += 2) {
    coerce_condition(call, i);
    values.push_back(i + 1);
  }
  if (call.size() % 2 == 1) values.push_back(call.size() - 1);
  call.unify(values);
  return case_when(call.args);
}

std::string when_name(const FunctionCall& call) {
  std::string name = "CASE";
  for (int i = 0; i < call.size(); ++i) {
    name += i % 2 == 1 ? " THEN " : i + 1 < call.size() ? " WHEN " : " ELSE ";
    name += call.args[i]->name;
  }
  return name + " END";
}

ExprPtr first_not_null(FunctionCall& call) {
  call.unify();
  return coalesce(call.args);
}

ExprPtr null_if(const FunctionCall& call, const ExprPtr& other) {
  const ExprPtr& value = call.args[0];
  return case_when({call.invoke("==", {value, other}), null_literal(value->type), value});
}

void coerce_to_floating(FunctionCall& call, int index) {
  if (!call.type(index).is_floating()) call.coerce(index, TypeId::Double);
}

ExprPtr is_nan(FunctionCall& call) {
  coerce_to_floating(call, 0);
  KernelPtr kernel = for_floating(
      call.type(0).id, []<class T>(T) { return scalar_kernel([](T x) { return x != x; }); });
  const ExprPtr test = call.apply(TypeId::Boolean, kernel);
  return test->nullable ? coalesce({test, literal(test->type, Value::of(false))}) : test;
}

ExprPtr replace_nan(FunctionCall& call) {
  for (const int i : {0, 1}) coerce_to_floating(call, i);
  call.unify();
  return case_when({call.invoke("isnan", {call.args[0]}), call.args[1], call.args[0]});
}

ExprPtr raise_error(FunctionCall& call) {
  call.coerce(0, TypeId::String);
  return call.apply(
      TypeId::Null, scalar_kernel([](Value) -> Checked<Value> { return Outcome::Fail; }),
      Nullable::Always, [](const Row& args) {
        const Text message = args.is_null(0) ? "null" : args.get<Text>(0);
        return Error(ErrorKind::Runtime, "USER_RAISED_EXCEPTION", std::string(message));
      });
}

ExprPtr assert_true(FunctionCall& call) {
  call.default_to(1, ("'" + call.args[0]->name + "' is not true!").c_str());
  return call.invoke("if", {call.args[0], null_literal(type_of(TypeId::Null)),
                            call.invoke("raise_error", {call.args[1]})});
}

}  // namespace

void register_conditionals(Registry& registry) {
  registry.add("and", 2, connective(logical_and)).infix("AND");
  registry.add("or", 2, connective(logical_or)).infix("OR");
  registry.add("not !", 1, logical_not).infix("NOT");
  add_null_test(registry, "isnull", true);
  add_null_test(registry, "isnotnull", false);
  registry.add("when", {2, Arity::kAny}, when).named(when_name);
  registry.add("if", 3, when).named([](const FunctionCall& call) {
    return "(IF" + argument_list(call.args) + ")";
  });
  registry.add("coalesce", {1, Arity::kAny}, first_not_null);
  registry.add("nvl ifnull", 2, first_not_null);
  registry.add("nvl2", 3, [](FunctionCall& call) {
    return call.invoke("if",
                       {call.invoke("isnotnull", {call.args[0]}), call.args[1], call.args[2]});
  });
  registry.add("nullif", 2, [](FunctionCall& call) { return null_if(call, call.args[1]); });
  registry.add("nullifzero", 1, [](FunctionCall& call) { return null_if(call, int_literal(0)); });
  registry.add("zeroifnull", 1, [](FunctionCall& call) {
    return call.invoke("coalesce", {call.args[0], int_literal(0)});
  });
  registry.add("isnan", 1, is_nan);
  registry.add("nanvl", 2, replace_nan);
  registry.add("raise_error", 1, raise_error);
  registry.add("assert_true", {1, 2}, assert_true);
}

}  // namespace broadhead
