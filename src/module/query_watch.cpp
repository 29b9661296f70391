#include "module/query_watch.h"

#include <algorithm>
#include <utility>

#include "compiler/python_owner.h"
#include "module/gil.h"
#include "plan/explain.h"

namespace nb = nanobind;

namespace broadhead {
namespace {

constexpr int64_t kFirstTickNanos = 500'000'000, kTickNanos = 100'000'000;

}  // namespace

void QueryWatch::run(const std::string& action, const std::function<bool()>& work) {
  if (action_.empty()) {
    action_ = action;
    sites_ = udf_sites(plan_);
    is_profiled_ = is_profiling;
    if (is_profiled_) {
      // It notes the line that started the query.
      const nb::gil_scoped_acquire gil;
      watcher();
    }
  }
  started_ = steady_nanos();
  next_tick_ = started_ + kFirstTickNanos;
  bool is_last = false;
  try {
    is_last = work();
  } catch (const std::exception& error) {
    pause();
    end(dynamic_cast<const nb::python_error*>(&error) ? "Interrupted." : error.what());
    throw;
  }
  pause();
  if (is_last) end();
}

void QueryWatch::tick() {
  const int64_t now = steady_nanos(), elapsed = earlier_nanos_ + now - started_;
  if (now < next_tick_) return;
  next_tick_ = now + kTickNanos;
  Progress progress{.seconds = as_seconds(elapsed)};
  if (const std::optional<QueryMeter::Stage> stage = meter_.current_stage()) {
    progress = {progress.seconds, operator_name(*stage->start),
                stage->number,    stage->count,
                stage->rows,      stage->share};
  }
  progress.slowest = slowest_function(elapsed);
  const nb::gil_scoped_acquire gil;
  has_ticked_ = true;
  watcher().attr("tick")(std::move(progress));
}

std::optional<FunctionView> QueryWatch::slowest_function(int64_t elapsed) {
  const auto in_workers = [](const auto& site) { return site->meter.recent_worker_nanos(); };
  const auto slowest = std::ranges::max_element(sites_, {}, in_workers);
  if (slowest == sites_.end()) return std::nullopt;
  int64_t busy = 0;
  for (const OperatorMeter* op : meter_.operators()) busy += op->nanos;
  if (in_workers(*slowest) * 2 < std::max(busy, elapsed)) return std::nullopt;
  return inspector_.function(**slowest, (*slowest)->meter.total());
}

void QueryWatch::pause() {
  earlier_nanos_ += steady_nanos() - started_;
  if (!std::exchange(has_ticked_, false) || is_shutting_down()) return;
  const nb::gil_scoped_acquire gil;
  watcher().attr("pause")();
}

void QueryWatch::end(const std::string& error) {
  if (std::exchange(has_ended_, true)) return;
  std::vector<UdfFigures> figures;
  for (const auto& site : sites_) figures.push_back(site->meter.end_query());
  if (!is_profiled_ || is_shutting_down()) return;
  QueryRun run{as_seconds(earlier_nanos_), error, meter_.operators().size(),
               inspector_.run(meter_, action_)};
  for (size_t k = 0; k < sites_.size(); ++k) {
    if (figures[k].rows == 0 && figures[k].worker_nanos == 0) continue;
    run.functions.push_back(inspector_.function(*sites_[k], std::move(figures[k])));
  }
  const nb::gil_scoped_acquire gil;
  watcher().attr("record")(std::move(run));
}

nb::handle QueryWatch::watcher() {
  if (!watcher_) watcher_ = own(new_watcher_());
  return held(watcher_);
}

}  // namespace broadhead
