#include <algorithm>

#include "exec/python/group_caller.h"
#include "exec/python/operators.h"

namespace broadhead {
namespace {

Column over_partitions(UdfSite& site, const Batch& args, std::span<const int32_t> partitions,
                       const TaskContext& task) {
  GroupCaller caller(site, task);
  std::vector<Column> parts;
  for (size_t first = 0, end; first + 1 < partitions.size(); first = end) {
    const int32_t start = partitions[first];
    std::vector<int32_t> offsets = {0, partitions[first + 1] - start};
    for (end = first + 1; end + 1 < partitions.size() && end - first < kStepLanes &&
                          partitions[end + 1] - start <= task.query.settings.python_batch_rows;) {
      offsets.push_back(partitions[++end] - start);
    }
    const Table rows{argument_fields(site.arg_types), slice(args, start, offsets.back())};
    const Batch no_keys{{}, std::ssize(offsets) - 1};
    parts.push_back(caller.aggregate({no_keys, {{rows, offsets}}}));
  }
  return take(concat(parts), group_of_each_row(partitions));
}

Column over_frames(UdfSite& site, const Batch& args, const WindowRows& rows,
                   const FrameBounds& bounds, const TaskContext& task) {
  // Frames overlap, so it is the sum of their sizes that has to be bounded.
  constexpr int64_t kStepRows = 1 << 16;
  const auto interpret = [&](const Lanes& lanes, auto, Place place) {
    return aggregate_frames(site, lanes[0], place, task);
  };
  const std::shared_ptr<CompiledUdf> compiled = compiled_form(site, task);
  const bool is_native = compiled && compiled->reason().empty();
  LaneCaller caller(site, task, compiled);
  std::vector<Column> parts;
  Lanes step = {{args, {}}};
  LaneRows& frames = step[0];
  int64_t step_rows = 0;
  auto partition = rows.partitions.begin();
  for (int32_t row = 0; row < args.rows; ++row) {
    while (row >= partition[1]) ++partition;
    frames.partitions.push_back({partition[0], partition[1]});
    const int32_t begin = std::clamp(bounds.begin[row], partition[0], partition[1]);
    frames.ranges.push_back({begin, std::max(begin, bounds.end[row])});
    step_rows += frames.ranges.back().size();
    if (is_native &&
        (frames.ranges.size() == kStepLanes || step_rows >= kStepRows || row + 1 == args.rows)) {
      parts.push_back(without_garbage(caller.call(step, interpret)));
      frames = {args, {}};
      step_rows = 0;
    }
  }
  if (is_native) return concat(parts);
  site.meter.add_rows(args.rows);
  return aggregate_frames(site, frames, Place::Worker, task);
}

}  // namespace

Column call_window_udf(const Expr& function, const Batch& args, const WindowRows& rows,
                       const TaskContext& task) {
  if (args.rows == 0) return new_column(function.type, 0);
  UdfSite& site = *function.udf;
  const WindowFrame& frame = function.window->frame;
  return frame.lower || frame.upper ? over_frames(site, args, rows, frame_bounds(rows, frame), task)
                                    : over_partitions(site, args, rows.partitions, task);
}

}  // namespace broadhead
