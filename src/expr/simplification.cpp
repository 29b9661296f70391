#include "expr/simplification.h"

#include <algorithm>
#include <utility>

#include "expr/coalescing.h"

namespace broadhead {
namespace {

template <class Visit>
void for_each_edge(Block& block, Visit visit) {
  for (Instruction& instruction : block.instructions) {
    if (instruction.handler != kNoBlock) visit(instruction.handler);
  }
  if (block.next != kNoBlock) visit(block.next);
  if (block.otherwise != kNoBlock) visit(block.otherwise);
}

bool only_jumps(const Block& block) {
  return block.exit == Exit::Jump && block.instructions.empty() && block.moves.empty();
}

// Returns whether a branch turned out to have one target.
bool skip_empty_blocks(std::vector<Block>& blocks) {
  bool changed = false;
  for (Block& block : blocks) {
    for_each_edge(block, [&](BlockId& target) {
      // An empty endless loop is the user's to cancel.
      for (size_t hops = 0; hops < blocks.size() && only_jumps(blocks[target]); ++hops) {
        target = blocks[target].next;
      }
    });
    if (block.otherwise != kNoBlock && block.otherwise == block.next) {
      block.exit = Exit::Jump;
      block.otherwise = kNoBlock;
      changed = true;
    }
  }
  return changed;
}

// How many edges lead to each block from those that can be reached. Entering counts as two.
std::vector<int> count_entries(std::vector<Block>& blocks) {
  std::vector<int> entries(blocks.size());
  entries[0] = 2;
  for (std::vector<BlockId> pending = {0}; !pending.empty();) {
    Block& block = blocks[pending.back()];
    pending.pop_back();
    for_each_edge(block, [&](BlockId target) {
      if (entries[target]++ == 0) pending.push_back(target);
    });
  }
  return entries;
}

void join_chains(std::vector<Block>& blocks) {
  const std::vector<int> entries = count_entries(blocks);
  for (BlockId id = 0; id < std::ssize(blocks); ++id) {
    Block& block = blocks[id];
    while (entries[id] > 0 && block.exit == Exit::Jump && block.moves.empty() && block.next != id &&
           entries[block.next] == 1) {
      Block rest = std::exchange(blocks[block.next], {});
      rest.instructions.insert(rest.instructions.begin(), block.instructions.begin(),
                               block.instructions.end());
      block = std::move(rest);
    }
  }
}

void drop_unreached(std::vector<Block>& blocks) {
  const std::vector<int> entries = count_entries(blocks);
  std::vector<BlockId> positions(blocks.size());
  std::vector<Block> kept;
  for (size_t id = 0; id < blocks.size(); ++id) {
    positions[id] = static_cast<BlockId>(kept.size());
    if (entries[id] > 0) kept.push_back(std::move(blocks[id]));
  }
  for (Block& block : kept)
    for_each_edge(block, [&](BlockId& target) { target = positions[target]; });
  blocks = std::move(kept);
}

// A merge gives a register to all that differs, though much of it is never read.
void drop_unread_moves(Program& program) {
  std::vector<bool> read(program.widths.size());
  std::vector<std::vector<Reg>> sources(program.widths.size());
  std::vector<Reg> pending = program.outputs;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      pending.insert(pending.end(), instruction.args.begin(), instruction.args.end());
    }
    if (block.otherwise != kNoBlock) pending.push_back(block.condition);
    for (const Move& move : block.moves) sources[move.to].push_back(move.from);
  }
  while (!pending.empty()) {
    const Reg reg = pending.back();
    pending.pop_back();
    if (!read[reg]) pending.insert(pending.end(), sources[reg].begin(), sources[reg].end());
    read[reg] = true;
  }
  for (Block& block : program.blocks) {
    std::erase_if(block.moves, [&](const Move& move) { return !read[move.to]; });
  }
}

}  // namespace

void simplify(Program& program) {
  do {
    drop_unread_moves(program);
  } while (skip_empty_blocks(program.blocks));
  join_chains(program.blocks);
  drop_unreached(program.blocks);
  coalesce_moves(program);
  skip_empty_blocks(program.blocks);
  drop_unreached(program.blocks);
}

}  // namespace broadhead
