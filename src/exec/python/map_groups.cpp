#include "exec/python/frame_fields.h"
#include "exec/python/group_caller.h"
#include "exec/python/group_operator.h"
#include "exec/python/operators.h"

namespace broadhead {
namespace {

class MapGroups final : public GroupOperator {
 public:
  MapGroups(UdfSite& site, std::vector<Side> sides, int key_count)
      : GroupOperator(std::move(sides), key_count, {&site}), site_(site) {}

 private:
  Apply start(const TaskContext& task) const override {
    return [caller = std::make_shared<GroupCaller>(site_, task)](const Groups& groups) {
      return caller->map(groups);
    };
  }

  bool runs_loops(const TaskContext& task) const override { return has_native_loop(site_, task); }

  UdfSite& site_;
};

}  // namespace

OperatorPtr make_map_groups(const Plan& plan, std::vector<OperatorPtr> inputs) {
  const auto& [site, key_count] = std::get<op::MapGroups>(plan.op);
  std::vector<GroupOperator::Side> sides;
  for (size_t k = 0; k < inputs.size(); ++k) {
    sides.push_back({std::move(inputs[k]), frame_fields(plan.inputs[k]->output)});
  }
  return std::make_unique<MapGroups>(*site, std::move(sides), key_count);
}

}  // namespace broadhead
