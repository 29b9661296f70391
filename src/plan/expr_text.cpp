#include "plan/expr_text.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "expr/udf.h"
#include "plan/names.h"

namespace broadhead {
namespace {

// Shared arguments could otherwise double the text at each level.
constexpr size_t kMaxArgumentLength = 1000;

// `op_under` adds them only to tell calls apart.
std::string without_settings(const std::string& op) {
  return op.substr(0, std::min(op.find(" legacy"), op.find(" in ")));
}

std::string operation_text(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Case: return "case";
    case ExprKind::Coalesce: return "coalesce";
    case ExprKind::And: return "AND";
    case ExprKind::Or: return "OR";
    case ExprKind::Transform: return "transform";
    default: return expr.udf ? expr.udf->function->name : without_settings(expr.op);
  }
}

bool is_word_letter(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter));
}

bool mentions(const std::string& text, const std::string& part) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    if ((at == 0 || !is_word_letter(text[at - 1])) && !is_word_letter(text[at + part.size()])) {
      return true;
    }
  }
  return false;
}

class Writer {
 public:
  const std::string& text_of(const Expr& expr) {
    if (expr.args.empty()) return expr.name;
    if (const auto known = texts_.find(&expr); known != texts_.end()) return known->second;
    return texts_[&expr] = write(expr);
  }

 private:
  std::string write(const Expr& expr) {
    std::vector<std::string> args;
    bool name_is_current = true;
    for (const ExprPtr& arg : expr.args) {
      const std::string& text = text_of(*arg);
      name_is_current &= arg->kind == ExprKind::Literal || mentions(expr.name, text);
      args.push_back(text.size() > kMaxArgumentLength ? "..." : text);
    }
    if (name_is_current) return expr.name;
    const std::string operation = operation_text(expr);
    const bool is_infix = expr.kind == ExprKind::And || expr.kind == ExprKind::Or ||
                          (args.size() == 2 && !expr.udf && !is_word_letter(operation[0]));
    return is_infix ? "(" + joined(args, " " + operation + " ") + ")"
                    : operation + "(" + joined(args) + ")";
  }

  std::unordered_map<const Expr*, std::string> texts_;
};

}  // namespace

std::string expr_text(const ExprPtr& expr) { return Writer().text_of(*expr); }

}  // namespace broadhead
