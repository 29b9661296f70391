#include <algorithm>
#include <numeric>

#include "compiler/code.h"

namespace broadhead::compiler {
namespace {

using Edges = std::vector<std::vector<int>>;

bool falls_through(Opcode opcode) {
  return opcode != Opcode::Jump && opcode != Opcode::Return && opcode != Opcode::Raise &&
         opcode != Opcode::RaiseHandled && opcode != Opcode::Refuse;
}

Edges successors_of(const std::vector<Operation>& operations) {
  Edges successors(operations.size());
  for (int i = 0; i < std::ssize(operations); ++i) {
    if (operations[i].catches) successors[i].push_back(operations[i].handler);
    if (operations[i].target >= 0) successors[i].push_back(operations[i].target);
    if (falls_through(operations[i].opcode)) successors[i].push_back(i + 1);
  }
  return successors;
}

// Ranks the operations so that lanes leave a loop together: the strongly connected components in
// topological order, each with its header first and the rest ranked in the same way.
class Ranking {
 public:
  Ranking(std::vector<Operation>& operations, const Edges& successors)
      : operations_(operations),
        successors_(successors),
        predecessors_(operations.size()),
        region_(operations.size(), 0) {
    for (int from = 0; from < std::ssize(successors); ++from) {
      for (const int to : successors[from]) predecessors_[to].push_back(from);
    }
  }

  void rank_region(const std::vector<int>& entries, int region) {
    const int visited = ++last_region_;
    const std::vector<int> order = postorder(entries, region, visited, successors_);
    for (auto header = order.rbegin(); header != order.rend(); ++header) {
      if (region_[*header] != visited) continue;
      const int component = ++last_region_;
      const size_t size = postorder({*header}, visited, component, predecessors_).size();
      Operation& operation = operations_[*header];
      operation.rank = next_rank_++;
      region_[*header] = -1;
      if (size == 1 && operation.target != *header) continue;
      rank_region(successors_[*header], component);
      operation.loop_end = next_rank_ - 1;
    }
  }

  const Edges& predecessors() const { return predecessors_; }

 private:
  // Moves what it reaches in region `from` to region `to`.
  std::vector<int> postorder(const std::vector<int>& entries, int from, int to,
                             const Edges& edges) {
    std::vector<int> order;
    std::vector<std::pair<int, size_t>> path;
    const auto visit = [&](int node) {
      if (region_[node] != from) return;
      region_[node] = to;
      path.emplace_back(node, 0);
    };
    for (const int entry : entries) {
      for (visit(entry); !path.empty();) {
        const int node = path.back().first;
        if (const size_t edge = path.back().second++; edge < edges[node].size()) {
          visit(edges[node][edge]);
        } else {
          order.push_back(node);
          path.pop_back();
        }
      }
    }
    return order;
  }

  std::vector<Operation>& operations_;
  const Edges& successors_;
  Edges predecessors_;
  std::vector<int> region_;
  int last_region_ = 0, next_rank_ = 0;
};

void find_live_locals(Code& code, const Edges& successors) {
  for (Operation& operation : code.operations) operation.live.assign(code.local_count, false);
  std::vector<bool> live;
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = static_cast<int>(code.operations.size()) - 1; i >= 0; --i) {
      Operation& operation = code.operations[i];
      live.assign(code.local_count, false);
      for (const int next : successors[i]) {
        for (int k = 0; k < code.local_count; ++k)
          live[k] = live[k] || code.operations[next].live[k];
      }
      if (uses_local(operation.opcode)) {
        live[operation.arg] =
            operation.opcode != Opcode::StoreLocal && operation.opcode != Opcode::DeleteLocal;
      }
      changed = changed || live != operation.live;
      operation.live = live;
    }
  }
}

// A call can come back on several paths. Where its result decides a branch at once, they stay
// apart until after it, so that each keeps what it has learnt.
bool leads_to_branch(const std::vector<Operation>& operations, int position) {
  while (operations[position].opcode == Opcode::Copy ||
         operations[position].opcode == Opcode::Nop ||
         (operations[position].opcode == Opcode::Constant &&
          operations[position + 1].opcode == Opcode::Is)) {
    ++position;
  }
  const Opcode opcode = operations[position].opcode;
  return opcode == Opcode::Truth || opcode == Opcode::JumpIf || opcode == Opcode::JumpIfExhausted ||
         opcode == Opcode::Return || opcode == Opcode::Is;
}

bool may_fork(Opcode opcode) {
  return (opcode >= Opcode::LoadAttribute && opcode <= Opcode::CallUnpacked) ||
         opcode == Opcode::Is || opcode == Opcode::Truth || opcode == Opcode::JumpIf ||
         opcode == Opcode::JumpIfExhausted;
}

}  // namespace

void analyse_flow(Code& code) {
  std::vector<Operation>& operations = code.operations;
  const Edges successors = successors_of(operations);
  Ranking ranking(operations, successors);
  ranking.rank_region({0}, 0);
  find_live_locals(code, successors);
  for (int i = 0; i < std::ssize(operations); ++i) {
    const std::vector<int>& before = ranking.predecessors()[i];
    operations[i].joins = before.size() > 1 || operations[i].loop_end >= 0 ||
                          (before.size() == 1 && may_fork(operations[before[0]].opcode) &&
                           !leads_to_branch(operations, i));
  }
}

}  // namespace broadhead::compiler
