#include "exec/python/group_steps.h"

#include <algorithm>

#include "exec/python/group_size.h"
#include "expr/evaluator.h"

namespace broadhead {

int64_t byte_size(const Groups& groups) {
  int64_t bytes = 0;
  for (const GroupedRows& side : groups.sides) bytes += byte_size(side.rows.batch);
  return bytes;
}

std::optional<Groups> GroupSteps::next() {
  if (next_ == keys_.rows) return std::nullopt;
  int32_t end = next_ + 1;
  const int64_t last = std::min<int64_t>(keys_.rows, next_ + kStepLanes);
  while (end < last && rows_in(next_, end + 1) <= settings_.python_batch_rows) ++end;
  const int64_t max_bytes = std::min(settings_.python_batch_bytes, max_group_bytes(settings_));
  while (true) {
    Groups groups = gather(next_, end);
    const int32_t count = end - next_;
    if (count == 1 || byte_size(groups) <= max_bytes) {
      next_ = end;
      return groups;
    }
    end = next_ + count / 2;
  }
}

GroupSizes GroupSteps::sizes() const {
  return GroupSizes::of(
      static_cast<int32_t>(keys_.rows), [&](int32_t group) { return rows_in(group, group + 1); },
      [&](int32_t group) { return slice(keys_, group, 1); });
}

int64_t GroupSteps::rows_in(int32_t first, int32_t end) const {
  int64_t rows = 0;
  for (const Side& side : sides_) rows += side.grouping.offsets[end] - side.grouping.offsets[first];
  return rows;
}

Groups GroupSteps::gather(int32_t first, int32_t end) const {
  Groups groups{slice(keys_, first, end - first), {}};
  for (const auto& [all_rows, grouping] : sides_) {
    const int32_t start = grouping.offsets[first];
    std::vector<int32_t> offsets(grouping.offsets.begin() + first,
                                 grouping.offsets.begin() + end + 1);
    for (int32_t& offset : offsets) offset -= start;
    const Batch rows =
        grouping.order.empty()
            ? slice(all_rows.batch, start, offsets.back())
            : take(all_rows.batch, std::span(grouping.order).subspan(start, offsets.back()));
    groups.sides.push_back({{all_rows.fields, rows}, std::move(offsets)});
  }
  return groups;
}

}  // namespace broadhead
