#include "expr/lowering.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "expr/lambda_loops.h"
#include "expr/udf_call.h"
#include "kernels/scalar_kernel.h"

namespace broadhead {
namespace {

// AND or OR with three truth values. The right side is arbitrary where the left one decides.
KernelPtr connective_kernel(uint8_t deciding) {
  return simd_kernel([=](std::optional<uint8_t> left, std::optional<uint8_t> right) {
    const bool decided = (left == deciding) | (right == deciding);
    return Checked<uint8_t>(deciding ^ !decided, decided | (left && right), Outcome::Null);
  });
}

// Spark stops at the first null operand of these, and their kernels read no operand beside a null.
bool stops_at_null(Text op) {
  static const std::unordered_set<Text> kOps = {"+",
                                                "-",
                                                "*",
                                                "/",
                                                "%",
                                                "div",
                                                "mod",
                                                "pmod",
                                                "==",
                                                "<",
                                                "<=",
                                                "&",
                                                "|",
                                                "^",
                                                "pow",
                                                "power",
                                                "atan2",
                                                "shiftleft",
                                                "shiftright",
                                                "substring",
                                                "substr",
                                                "substring_index",
                                                "repeat",
                                                "lpad",
                                                "rpad",
                                                "replace",
                                                "contains",
                                                "startswith",
                                                "endswith",
                                                "date_add",
                                                "date_sub",
                                                "datediff",
                                                "add_months",
                                                "add_interval",
                                                "months_between",
                                                "make_date",
                                                "slice",
                                                "get"};
  return kOps.contains(op);
}

bool divides(Text op) {
  return op == "/" || op == "%" || op == "div" || op == "mod" || op == "pmod";
}

class Lowering {
 public:
  Lowered run(const Exprs& exprs) {
    std::vector<Move> copies;
    for (const ExprPtr& expr : exprs) {
      Reg reg = lower(*expr);
      if (expr->kind == ExprKind::Literal || expr->kind == ExprKind::Column ||
          !outputs_.insert(reg).second) {
        reg = copies.emplace_back(Move{builder_.variable(builder_.width(reg)), reg}).to;
      }
      builder_.add_output(reg);
    }
    builder_.block(builder_.current()).moves = std::move(copies);
    return {builder_.finish(), std::move(inputs_), calls_python_};
  }

 private:
  Reg lower(const Expr& expr) {
    const int width = expr.type->slot_width();
    if (expr.kind == ExprKind::Literal) {
      builder_.arena().keep(expr.literal.heap);
      return builder_.constant(width, expr.literal.get(0));
    }
    if (expr.kind == ExprKind::Column) return column(expr.column, width);

    const auto [first, last] = computed_.equal_range(expr.hash);
    for (auto known = first; known != last; ++known) {
      if (same_expr(*known->second.first, expr)) return known->second.second;
    }
    const Reg reg = compute(expr, width);
    computed_.insert({expr.hash, {&expr, reg}});
    history_.push_back(&expr);
    return reg;
  }

  Reg compute(const Expr& expr, int width) {
    switch (expr.kind) {
      case ExprKind::Call:
        return builder_.emit(expr.kernel, lower_operands(expr), width, kNoBlock, expr.on_failure);
      case ExprKind::Udf:
        if (!is_row_kind(expr.udf->function->kind)) break;
        calls_python_ = true;
        return builder_.emit(row_udf_kernel(expr.udf), lower_all(expr.args), width);
      case ExprKind::Case:
      case ExprKind::Coalesce: return choice(expr, width);
      case ExprKind::And:
      case ExprKind::Or: return connective(expr);
      case ExprKind::Transform: return inner_lanes(expr);
      default: break;
    }
    throw internal_error("`" + expr.name + "` needs an operator of its own.");
  }

  std::vector<Reg> lower_all(const Exprs& exprs) {
    std::vector<Reg> regs;
    for (const ExprPtr& expr : exprs) regs.push_back(lower(*expr));
    return regs;
  }

  struct Effects {
    bool fails = false, calls_python = false;
  };

  Effects effects_of(const Expr& expr) {
    if (expr.args.empty() && !expr.udf) return {};
    if (const auto known = effects_.find(&expr); known != effects_.end()) return known->second;
    Effects all{expr.on_failure != nullptr, expr.udf != nullptr};
    for (const ExprPtr& arg : expr.args) {
      const Effects part = effects_of(*arg);
      all = {all.fails || part.fails, all.calls_python || part.calls_python};
    }
    return effects_[&expr] = all;
  }

  // A Python function stays outside any branch, so that its other uses share its result.
  bool needs_guard(const Expr& operand) {
    const Effects effects = effects_of(operand);
    return effects.fails && !effects.calls_python;
  }

  // An operand that can fail is computed only where those that Spark takes earlier are not null.
  std::vector<Reg> lower_operands(const Expr& call) {
    const Text op = Text(call.op).substr(0, call.op.find(' '));
    const size_t count = call.args.size();
    if (count < 2 || !stops_at_null(op)) return lower_all(call.args);
    // `a > b` has become `b < a`, so either side may have been the first.
    const bool backwards = divides(op) || (op.starts_with('<') && !needs_guard(*call.args[1]));
    const auto position = [&](size_t turn) { return backwards ? count - 1 - turn : turn; };
    std::vector<Reg> regs(count);
    BlockId done = kNoBlock;
    size_t common = 0;
    for (size_t turn = 0, tested = 0; turn < count; ++turn) {
      const Expr& operand = *call.args[position(turn)];
      for (; tested < turn && needs_guard(operand); ++tested) {
        if (!call.args[position(tested)]->nullable) continue;
        if (done == kNoBlock) done = builder_.new_block(), common = history_.size();
        const BlockId rest = builder_.new_block();
        builder_.branch(Exit::IfNull, regs[position(tested)], done, rest);
        builder_.enter(rest);
      }
      regs[position(turn)] = lower(operand);
    }
    if (done != kNoBlock) {
      forget_since(common);
      builder_.jump(done);
      builder_.enter(done);
    }
    return regs;
  }

  Reg column(ColumnId id, int width) {
    const auto [found, fresh] = columns_.try_emplace(id);
    if (fresh) {
      found->second = builder_.input(width);
      inputs_.push_back(id);
    }
    return found->second;
  }

  // What only some lanes computed cannot be reused once the others have joined them.
  void forget_since(size_t mark) {
    for (; history_.size() > mark; history_.pop_back()) {
      auto known = computed_.equal_range(history_.back()->hash).first;
      while (known->second.first != history_.back()) ++known;
      computed_.erase(known);
    }
  }

  Reg choice(const Expr& expr, int width) {
    const bool is_case = expr.kind == ExprKind::Case;
    const Reg result = builder_.variable(width);
    const BlockId done = builder_.new_block();
    lower(*expr.args[0]);
    const size_t common = history_.size();
    for (size_t i = 0; i + 1 < expr.args.size(); i += is_case ? 2 : 1) {
      const Reg tested = lower(*expr.args[i]);
      const BlockId chosen = builder_.new_block(), rest = builder_.new_block();
      if (is_case) {
        builder_.branch(Exit::IfTrue, tested, chosen, rest);
      } else {
        builder_.branch(Exit::IfNull, tested, rest, chosen);
      }
      builder_.enter(chosen);
      const size_t before = history_.size();
      builder_.jump(done, {{result, is_case ? lower(*expr.args[i + 1]) : tested}});
      forget_since(before);
      builder_.enter(rest);
    }
    builder_.jump(done, {{result, lower(*expr.args.back())}});
    forget_since(common);
    builder_.enter(done);
    return result;
  }

  Reg connective(const Expr& expr) {
    const bool deciding = expr.kind == ExprKind::Or;
    const Reg left = lower(*expr.args[0]);
    const BlockId undecided = builder_.new_block(), done = builder_.new_block();
    builder_.branch(deciding ? Exit::IfTrue : Exit::IfFalse, left, done, undecided);
    builder_.enter(undecided);
    const size_t common = history_.size();
    const Reg right = lower(*expr.args[1]);
    forget_since(common);
    builder_.jump(done);
    builder_.enter(done);
    return builder_.emit(connective_kernel(deciding), {left, right}, 1);
  }

  Reg inner_lanes(const Expr& expr) {
    const Lowered body = lower_expressions({expr.args[1]});
    std::vector<Reg> args = {lower(*expr.args[0])};
    if (expr.op == kFold) args.push_back(lower(*expr.args[2]));
    std::vector<InnerInput> inputs;
    for (size_t k = 0; k < body.inputs.size(); ++k) {
      if (body.inputs[k] == expr.column) {
        inputs.push_back({InnerInput::Source::Element});
      } else if (body.inputs[k] == expr.index_variable) {
        inputs.push_back({InnerInput::Source::Position});
      } else {
        inputs.push_back({InnerInput::Source::Outer, static_cast<int>(args.size())});
        args.push_back(column(body.inputs[k], body.program->widths[body.program->inputs[k]]));
      }
    }
    const int element_width = expr.args[0]->type->element()->slot_width();
    KernelPtr kernel = expr.op == kFold     ? fold_kernel(body.program, inputs, element_width)
                       : expr.op == kSortBy ? sort_by_kernel(body.program, inputs, element_width)
                                            : inner_lanes_kernel(body.program, inputs);
    return builder_.emit(std::move(kernel), std::move(args), expr.type->slot_width(), kNoBlock,
                         expr.on_failure);
  }

  ProgramBuilder builder_;
  std::vector<ColumnId> inputs_;
  bool calls_python_ = false;
  std::unordered_map<ColumnId, Reg> columns_;
  std::unordered_set<Reg> outputs_;
  std::unordered_map<const Expr*, Effects> effects_;
  std::unordered_multimap<uint64_t, std::pair<const Expr*, Reg>> computed_;
  std::vector<const Expr*> history_;  // the keys of `computed_`, oldest first
};

}  // namespace

Lowered lower_expressions(const Exprs& exprs) { return Lowering().run(exprs); }

}  // namespace broadhead
