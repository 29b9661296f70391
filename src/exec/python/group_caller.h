#pragma once

#include "expr/lane_caller.h"
#include "workers/group_call.h"

namespace broadhead {

// One task's calls of a function on whole groups, at most `kStepLanes` at a time.
class GroupCaller {
 public:
  GroupCaller(UdfSite& site, const TaskContext& task)
      : site_(site), task_(task), lanes_(site, task, compiled_form(site, task)) {}

  // A value for each group.
  Column aggregate(const Groups& groups);
  // The rows that the groups give, in their order.
  Batch map(const Groups& groups);

 private:
  UdfSite& site_;
  const TaskContext& task_;
  LaneCaller lanes_;
};

// Whether the function is compiled, and has a loop whose rounds run one at a time.
bool has_native_loop(const UdfSite& site, const TaskContext& task);

}  // namespace broadhead
