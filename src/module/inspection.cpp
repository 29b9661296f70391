#include "module/inspection.h"

#include <algorithm>
#include <unordered_set>

#include "exec/data_movement.h"
#include "plan/explain.h"
#include "plan/plan_nodes.h"
#include "plan/row_estimate.h"

namespace broadhead {
namespace {

constexpr size_t kMaxProfiledOperators = 60;

}  // namespace

FunctionView Inspector::function(const UdfSite& site, UdfFigures figures) const {
  QueryContext query{.settings = settings_};
  const std::shared_ptr<CompiledUdf> compiled = runtime_.compile(site, query);
  return {site.function, compiled->reason(), compiled->program(0, query), std::move(figures)};
}

OperatorView Inspector::describe(const Plan& plan, int parent) const {
  OperatorView view{parent, operator_name(plan), operator_detail(plan), describe_movement(plan)};
  for (const auto& site : sites_of(plan)) view.functions.push_back(function(*site));
  return view;
}

std::vector<OperatorView> Inspector::plan(const PlanPtr& root) const {
  const auto sizes = estimate_sizes(root);
  std::vector<OperatorView> views;
  std::unordered_set<const Plan*> caches_shown;
  for (std::vector<std::pair<const Plan*, int>> pending{{root.get(), -1}}; !pending.empty();) {
    const auto [node, parent] = pending.back();
    pending.pop_back();
    OperatorView& view = views.emplace_back(describe(*node, parent));
    view.estimated_rows = sizes.at(node).rows;
    for (const Attribute& column : node->output) {
      view.columns.emplace_back(column.name, simple_name(*column.type));
    }
    if (is_one_of<op::Cached>(*node) && !caches_shown.insert(node->inputs[0].get()).second)
      continue;
    for (auto input = node->inputs.rbegin(); input != node->inputs.rend(); ++input) {
      pending.emplace_back(input->get(), static_cast<int>(views.size()) - 1);
    }
  }
  return views;
}

std::vector<OperatorView> Inspector::run(const QueryMeter& meter, const std::string& action) const {
  const std::vector<const OperatorMeter*> all = meter.operators();
  std::vector<const OperatorMeter*> by_time = all;
  std::ranges::sort(by_time, std::greater(), [](const auto* op) { return op->nanos.load(); });
  by_time.resize(std::min(by_time.size(), kMaxProfiledOperators));
  const std::unordered_set shown(by_time.begin(), by_time.end());

  std::vector<OperatorView> views;
  std::vector<int> shown_at;  // of each operator, or of the nearest above it that is shown
  for (const OperatorMeter* op : all) {
    const int parent = op->plan ? shown_at[op->parent] : -1;
    const bool is_shown = !op->plan || shown.contains(op);
    shown_at.push_back(is_shown ? static_cast<int>(views.size()) : parent);
    if (!is_shown) continue;
    OperatorView& view =
        views.emplace_back(op->plan ? describe(*op->plan, parent) : OperatorView{parent, action});
    view.rows = op->plan || all.size() == 1 ? op->rows : all[1]->rows;
    view.nanos = op->nanos;
    view.bytes = op->memory ? op->memory->peak.load() : 0;
    view.spilled = op->spilled_bytes;
  }
  return views;
}

}  // namespace broadhead
