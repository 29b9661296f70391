#include "expr/coalescing.h"

#include <algorithm>
#include <bitset>
#include <ranges>
#include <utility>

namespace broadhead {
namespace {

// The moves of any more registers stay, which bounds the work on a huge program.
constexpr int kMaxCandidates = 2048;
using Set = std::bitset<kMaxCandidates>;

class Coalescer {
 public:
  explicit Coalescer(Program& program)
      : program_(program), numbers_(program.widths.size(), kUnseen) {
    for (const Reg reg : program.inputs) numbers_[reg] = kFixed;
    for (const auto& constant : program.constants) numbers_[constant.first] = kFixed;
    for (const Block& block : program.blocks) {
      for (const Move& move : block.moves) {
        if (numbers_[move.from] == kFixed) continue;
        consider(move.to);
        consider(move.from);
      }
    }
    for (const Reg reg : program.outputs) set(outputs_, reg, true);
  }

  void run() {
    if (groups_.empty()) return;
    find_conflicts();
    for (const Block& block : std::views::reverse(program_.blocks)) {
      for (const Move& move : block.moves) try_to_join(leader(move.to), leader(move.from));
    }
    rename();
  }

 private:
  static constexpr int kUnseen = -1, kFixed = -2;

  // Registers that become one, which is their leader.
  struct Group {
    Reg leader;
    Set members, conflicts;
  };

  void consider(Reg reg) {
    if (numbers_[reg] != kUnseen || groups_.size() == kMaxCandidates) return;
    numbers_[reg] = static_cast<int>(groups_.size());
    groups_.push_back({reg, Set().set(groups_.size()), {}});
  }

  void set(Set& registers, Reg reg, bool is_member) const {
    if (numbers_[reg] >= 0) registers[numbers_[reg]] = is_member;
  }

  void add_conflicts(Reg reg, const Set& others) {
    if (numbers_[reg] >= 0) groups_[numbers_[reg]].conflicts |= others;
  }

  // The sets of live registers only grow, so what an early pass notes stays true.
  void find_conflicts() {
    live_.resize(program_.blocks.size());
    for (bool changed = true; std::exchange(changed, false);) {
      for (size_t id = live_.size(); id-- > 0;) {
        const Set live = trace_backwards(program_.blocks[id]);
        changed |= live != std::exchange(live_[id], live);
      }
    }
  }

  // Gives the registers that are live at the block's start.
  Set trace_backwards(const Block& block) {
    Set live = block.exit == Exit::Done ? outputs_ : Set();
    if (block.next != kNoBlock) live |= live_[block.next];
    if (block.otherwise != kNoBlock) {
      live |= live_[block.otherwise];
      set(live, block.condition, true);
    }
    for (const Move& move : std::views::reverse(block.moves)) {
      set(live, move.to, false);
      set(live, move.from, false);
      add_conflicts(move.to, live);
      set(live, move.from, true);
    }
    Set used = live;
    for (const Instruction& instruction : std::views::reverse(block.instructions)) {
      set(used, instruction.out, true);
      set(live, instruction.out, false);
      for (const Reg reg : instruction.args) set(live, reg, true);
      if (instruction.handler != kNoBlock) live |= live_[instruction.handler];
      used |= live;
    }
    for (const Instruction& instruction : block.instructions) add_conflicts(instruction.out, used);
    return live;
  }

  Reg leader(Reg reg) const {
    while (numbers_[reg] >= 0 && groups_[numbers_[reg]].leader != reg) {
      reg = groups_[numbers_[reg]].leader;
    }
    return reg;
  }

  void try_to_join(Reg to, Reg from) {
    if (to == from || numbers_[to] < 0 || numbers_[from] < 0) return;
    Group &kept = groups_[numbers_[to]], &joined = groups_[numbers_[from]];
    if ((kept.conflicts & joined.members).any() || (joined.conflicts & kept.members).any() ||
        ((kept.members & outputs_).any() && (joined.members & outputs_).any())) {
      return;
    }
    joined.leader = to;
    kept.members |= joined.members;
    kept.conflicts |= joined.conflicts;
  }

  void rename() {
    for (Block& block : program_.blocks) {
      for (Instruction& instruction : block.instructions) {
        instruction.out = leader(instruction.out);
        for (Reg& reg : instruction.args) reg = leader(reg);
      }
      for (Move& move : block.moves) move = {leader(move.to), leader(move.from)};
      std::erase_if(block.moves, [](const Move& move) { return move.to == move.from; });
      if (block.otherwise != kNoBlock) block.condition = leader(block.condition);
    }
    for (Reg& reg : program_.outputs) reg = leader(reg);
  }

  Program& program_;
  std::vector<int> numbers_;  // of each register in a `Set`
  std::vector<Group> groups_;
  std::vector<Set> live_;  // at the start of each block
  Set outputs_;
};

}  // namespace

void coalesce_moves(Program& program) { Coalescer(program).run(); }

}  // namespace broadhead
