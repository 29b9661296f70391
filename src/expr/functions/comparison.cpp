#include <algorithm>

#include "expr/functions/coercion.h"
#include "expr/functions/nested.h"
#include "expr/functions/number_dispatch.h"
#include "expr/functions/registry.h"
#include "kernels/sort_code.h"

namespace broadhead {
namespace {

enum class Relation { Equal, Less, LessOrEqual };

// NaN equals itself and is larger than everything else.
template <Relation kRelation, class T>
bool holds(T left, T right) {
  bool left_nan = false, right_nan = false;
  if constexpr (std::is_floating_point_v<T>) {
    left_nan = left != left;
    right_nan = right != right;
  }
  if constexpr (kRelation == Relation::Equal) return (left == right) | (left_nan & right_nan);
  if constexpr (kRelation == Relation::Less) return (left < right) | (right_nan & !left_nan);
  return (left <= right) | right_nan;
}

template <Relation kRelation>
KernelPtr relation_kernel(const TypePtr& type) {
  const TypeId id = type->id == TypeId::Boolean ? TypeId::Byte : storage_of(type->id);
  if (id >= TypeId::Byte && id <= TypeId::Double) {
    return for_number(id, []<class T>(T) {
      return number_kernel<T>([](T left, T right) { return holds<kRelation>(left, right); });
    });
  }
  if (id == TypeId::Decimal) return scalar_kernel<holds<kRelation, Int128>>();
  if (type->is_text() && kRelation == Relation::Equal) return scalar_kernel<same_text>();
  if (type->is_text()) return scalar_kernel<holds<kRelation, Text>>();
  return scalar_kernel([type](Value left, Value right) -> Checked<bool> {
    if (left.is_null() || right.is_null()) return Outcome::Null;
    return holds<kRelation>(compare_values(*type, left, right), 0);
  });
}

// Without ANSI mode a string is read as the other side's type, and a boolean counts as a number.
void apply_legacy_rules(FunctionCall& call) {
  for (const int i : {0, 1}) {
    const TypePtr other = call.args[1 - i]->type;
    if (call.is(i, TypeId::String) && other->id != TypeId::Null && !other->is_nested()) {
      call.cast_to(i, other->id == TypeId::Decimal ? type_of(TypeId::Double) : other);
    } else if (call.is(i, TypeId::Boolean) && other->is_numeric()) {
      call.cast_to(i, type_of(TypeId::Byte));
    }
  }
}

// Structs are compared by position, whatever their fields are called.
void align_structs(FunctionCall& call) {
  for (int k = 1; k < call.size() && call.is(0, TypeId::Struct); ++k) {
    call.require_ordering(call.type(k));
    std::vector<Field> fields = call.type(k).fields;
    if (!call.is(k, TypeId::Struct) || fields.size() != call.type(0).fields.size()) continue;
    for (size_t i = 0; i < fields.size(); ++i) fields[i].name = call.type(0).fields[i].name;
    call.cast_to(k, struct_type(std::move(fields)));
  }
}

TypePtr unify_compared(FunctionCall& call) {
  if (!call.settings.ansi) apply_legacy_rules(call);
  align_structs(call);
  unify_operands(call);
  const TypePtr type = call.is(0, TypeId::Decimal) ? call.unify() : call.args[0]->type;
  call.require_ordering(*type);
  return type;
}

template <Relation kRelation>
Resolver comparison(const char* op, bool swapped = false) {
  return [=](FunctionCall& compared) {
    const TypePtr type = unify_compared(compared);
    return call(op, type_of(TypeId::Boolean), relation_kernel<kRelation>(type),
                {compared.args[swapped], compared.args[!swapped]});
  };
}

ExprPtr null_safe_equal(FunctionCall& compared) {
  const TypePtr type = unify_compared(compared);
  return call("<=>", type_of(TypeId::Boolean), scalar_kernel([type](Value left, Value right) {
                return compare_values(*type, left, right) == 0;
              }),
              compared.args, Nullable::Never);
}

// A list of constants, sorted once.
struct ConstantList {
  std::vector<Column> owners;
  std::vector<Value> values;
  bool has_null = false;
};

template <class T>
bool is_among(const std::vector<T>& sorted, T wanted) {
  constexpr size_t kShortList = 8;
  if (sorted.size() > kShortList) return std::binary_search(sorted.begin(), sorted.end(), wanted);
  bool found = false;
  for (const T& slot : sorted) {
    if constexpr (std::is_same_v<T, Text>) {
      found |= same_text(slot, wanted);
    } else {
      found |= slot == wanted;
    }
  }
  return found;
}

template <class T>
KernelPtr slot_search(const std::shared_ptr<const ConstantList>& list) {
  std::vector<T> slots;
  for (const Value& value : list->values) slots.push_back(value.as<T>());
  return scalar_kernel([list, slots = std::move(slots)](T wanted) {
    const bool found = is_among(slots, wanted);
    return Checked<bool>(found, found || !list->has_null, Outcome::Null);
  });
}

// Null unless the list is constant and of a type whose slots are in Spark's order.
KernelPtr constant_search(const FunctionCall& call, const Type& type) {
  const TypeId id = storage_of(type.id);
  if (id != TypeId::Int && id != TypeId::Long && !type.is_text()) return nullptr;
  auto list = std::make_shared<ConstantList>();
  for (int i = 1; i < call.size(); ++i) {
    const auto item = call.constant(i);
    if (!item) return nullptr;
    list->owners.push_back(*item);
    list->has_null |= !item->is_valid(0);
    if (item->is_valid(0)) list->values.push_back(item->get(0));
  }
  std::sort(list->values.begin(), list->values.end(),
            [&](const Value& a, const Value& b) { return compare_values(type, a, b) < 0; });
  if (type.is_text()) return slot_search<Text>(list);
  return id == TypeId::Int ? slot_search<int32_t>(list) : slot_search<int64_t>(list);
}

ExprPtr is_in(FunctionCall& test) {
  if (test.size() == 1) return literal(type_of(TypeId::Boolean), Value::of(false));
  align_structs(test);
  const TypePtr type = test.unify();
  test.require_ordering(*type);
  KernelPtr kernel = constant_search(test, *type);
  if (!kernel) {
    kernel = scalar_kernel([type](Row args) -> Checked<bool> {
      if (args.is_null(0)) return Outcome::Null;
      bool has_null = false;
      for (int i = 1; i < args.size; ++i) {
        if (compare_values(*type, args[0], args[i]) == 0) return true;
        has_null |= args.is_null(i);
      }
      return {false, !has_null, Outcome::Null};
    });
  }
  return call("in", type_of(TypeId::Boolean), kernel, test.args);
}

std::string in_name(const FunctionCall& call) {
  const Exprs list(call.args.begin() + 1, call.args.end());
  return "(" + call.args[0]->name + " IN " + argument_list(list) + ")";
}

// Skips nulls. `sign` is 1 for the greatest and -1 for the least.
Resolver extreme(int sign) {
  return [sign](FunctionCall& call) {
    for (int i = 1; i < call.size(); ++i) {
      if (needs_text_promotion(call.type(i - 1), call.type(i))) {
        throw call.mismatch("DATA_DIFF_TYPES", "Input to `" + call.name +
                                                   "` should all be the same type, but it's (" +
                                                   quoted_type(call.type(i - 1)) + " or " +
                                                   quoted_type(call.type(i)) + ").");
      }
    }

    const TypePtr type = call.unify();
    call.require_ordering(*type);
    const bool nullable = std::ranges::all_of(call.args, &Expr::nullable);
    return call.apply(type, scalar_kernel([type, sign](Row args) {
                        return extreme_value(*type, sign, args.size,
                                             [&](int32_t i) { return args[i]; });
                      }),
                      nullable ? Nullable::Always : Nullable::Never);
  };
}

}  // namespace

void register_comparisons(Registry& registry) {
  registry.add("== =", 2, comparison<Relation::Equal>("==")).infix("=");
  registry.add("<", 2, comparison<Relation::Less>("<")).infix("<");
  registry.add("<=", 2, comparison<Relation::LessOrEqual>("<=")).infix("<=");
  registry.add(">", 2, comparison<Relation::Less>("<", true)).infix(">");
  registry.add(">=", 2, comparison<Relation::LessOrEqual>("<=", true)).infix(">=");
  registry
      .add("!= <>", 2,
           [](FunctionCall& call) { return call.invoke("not", {call.invoke("==", call.args)}); })
      .named([](const FunctionCall& call) {
        return "(NOT (" + call.args[0]->name + " = " + call.args[1]->name + "))";
      });
  registry.add("<=>", 2, null_safe_equal).infix("<=>");
  registry.add("equal_null", 2, null_safe_equal);
  registry.add("in", {1, Arity::kAny}, is_in).named(in_name);
  registry.add("between", 3, [](FunctionCall& call) {
    return logical_and(call.invoke(">=", {call.args[0], call.args[1]}),
                       call.invoke("<=", {call.args[0], call.args[2]}));
  });
  registry.add("greatest", {2, Arity::kAny}, extreme(1));
  registry.add("least", {2, Arity::kAny}, extreme(-1));
}

}  // namespace broadhead
