#include "plan/time_windows.h"

#include "expr/aggregate.h"
#include "expr/functions/nested.h"
#include "expr/functions/time_arithmetic.h"
#include "plan/expr_traits.h"
#include "plan/extraction.h"

namespace broadhead {
namespace {

// Puts what `compute` makes of the one call of `op` in its place.
void replace_window(std::span<ExprPtr* const> slots, std::string_view op,
                    const std::function<ExprPtr(const ExprPtr&)>& compute) {
  const auto is_call = [op](const Expr& node) { return node.op == op; };
  ExprPtr window, column;
  const auto replace = [&](const ExprPtr& node) -> ExprPtr {
    if (!is_call(*node)) return nullptr;
    if (!window) column = compute(window = node);
    if (!same_expr(*node, *window)) throw unsupported("several time windows in one select");
    return column;
  };
  for (ExprPtr* slot : slots) {
    if (!(*slot)->args.empty() && find_node(*slot, is_call)) *slot = rewrite(*slot, replace);
  }
}

ExprPtr computed(PlanPtr& plan, const ExprPtr& expr) {
  Exprs value{expr};
  plan = extract_operators(plan, value);
  const Attribute column = new_attribute(expr);
  plan = append_column(plan, value[0], column);
  return column_ref(column);
}

ExprPtr merged_sessions(PlanPtr& plan, const ExprPtr& start, const ExprPtr& end, Exprs keys,
                        const Analysis& analysis) {
  const auto latest = [&](const ExprPtr& time, WindowSpec rows) {
    Expr node = *resolve_aggregate("max", {time}, false, analysis.settings);
    node.kind = ExprKind::Window;
    node.window = std::make_shared<const WindowSpec>(std::move(rows));
    return computed(plan, make_expr(std::move(node)));
  };
  const ExprPtr reached = latest(end, {keys, {{start}}, {false, nullptr, int_literal(-1)}});
  const ExprPtr continues = analysis.function("<=", {start, reached});
  // A range frame, since only one of the rows that start together opens the session.
  const ExprPtr first = latest(case_when({continues, null_literal(start->type), start}),
                               {keys, {{start}}, {true, nullptr, int_literal(0)}});
  keys.push_back(first);
  return make_struct({"start", "end"}, {first, latest(end, {keys, {}, {}})});
}

}  // namespace

PlanPtr expand_time_windows(PlanPtr plan, std::span<ExprPtr* const> slots,
                            const Analysis& analysis) {
  replace_window(slots, kTimeWindow, [&](const ExprPtr& window) {
    Exprs generator{analysis.function("explode", window->args)};
    const Attribute each{new_column_id(), "window", window->type, false};
    plan = extract_operators(plan, generator);
    plan = extend_plan(op::Generate{generator[0]}, plan, {&each, 1});
    return column_ref(each);
  });
  return plan;
}

PlanPtr find_sessions(PlanPtr plan, std::span<ExprPtr* const> slots, Exprs keys,
                      const Analysis& analysis) {
  replace_window(slots, kSessionWindow, [&](const ExprPtr& window) {
    const Exprs& bounds = window->args[0]->args;
    const ExprPtr start = computed(plan, bounds[0]), end = computed(plan, bounds[1]);
    plan = filter_plan(plan, analysis.function("<", {start, end}));
    const bool is_key = std::erase_if(keys, [](const ExprPtr& key) {
                          return find_node(key, [](const Expr& node) {
                                   return node.op == kSessionWindow;
                                 }) != nullptr;
                        }) > 0;
    const ExprPtr session = is_key ? merged_sessions(plan, start, end, keys, analysis)
                                   : struct_of(window->type, {start, end});
    return computed(plan, with_name(session, "session_window"));
  });
  return plan;
}

}  // namespace broadhead
