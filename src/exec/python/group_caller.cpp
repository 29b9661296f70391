#include "exec/python/group_caller.h"

#include <numeric>

namespace broadhead {
namespace {

Lanes as_lanes(const Groups& groups) {
  Lanes lanes;
  for (const GroupedRows& side : groups.sides) {
    lanes.push_back({side.rows.batch, ranges_between(side.offsets)});
  }
  return lanes;
}

Groups as_groups(const Lanes& lanes, std::span<const int32_t> numbers, const Groups& all) {
  Groups groups{take(all.keys, numbers), {}};
  for (size_t k = 0; k < all.sides.size(); ++k) {
    std::vector<int32_t> offsets = {0};
    for (const RowRange range : lanes[k].ranges) offsets.push_back(range.end);
    groups.sides.push_back({{all.sides[k].rows.fields, lanes[k].rows}, std::move(offsets)});
  }
  return groups;
}

}  // namespace

bool has_native_loop(const UdfSite& site, const TaskContext& task) {
  const std::shared_ptr<CompiledUdf> compiled = compiled_form(site, task);
  const ProgramPtr program = compiled ? compiled->program(0, task.query) : nullptr;
  for (BlockId id = 0; program && id < std::ssize(program->blocks); ++id) {
    const Block& block = program->blocks[id];
    for (const BlockId next : {block.next, block.otherwise}) {
      if (next != kNoBlock && next <= id && program->blocks[next].exit != Exit::Mark) return true;
    }
  }
  return false;
}

Column GroupCaller::aggregate(const Groups& groups) {
  return without_garbage(
      lanes_.call(as_lanes(groups), [&](const Lanes& lanes, auto numbers, Place place) {
        return aggregate_groups(site_, as_groups(lanes, numbers, groups), place, task_);
      }));
}

Batch GroupCaller::map(const Groups& groups) {
  Lanes with_keys = as_lanes(groups);
  std::vector<int32_t> one_each(groups.keys.rows + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  with_keys.push_back({groups.keys, ranges_between(one_each)});
  return results_as_rows(lanes_.call(with_keys, [&](const Lanes& lanes, auto numbers, Place place) {
    const GroupedRows results = map_groups(site_, as_groups(lanes, numbers, groups), place, task_);
    return results_as_lanes(*site_.function, results.rows.batch, results.offsets);
  }));
}

}  // namespace broadhead
