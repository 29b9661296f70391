#pragma once

// Tells Python of a query that takes long, or that is profiled. Any other never reaches it.

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "module/inspection.h"

namespace broadhead {

struct Progress {
  double seconds;
  std::string stage_name{};  // empty before the first stage
  int stage = 0, stages = 0;
  int64_t rows = 0;
  double share = 0;                       // of the stage
  std::optional<FunctionView> slowest{};  // if its workers take most of the time
};

struct QueryRun {
  double seconds;
  std::string error;
  size_t operator_count;
  std::vector<OperatorView> operators;
  std::vector<FunctionView> functions{};
};

// Call its members without the GIL.
class QueryWatch {
 public:
  // `new_watcher()` gives a `broadhead.watcher.Watcher`.
  QueryWatch(nanobind::handle new_watcher, const PlanPtr& plan, Inspector inspector)
      : new_watcher_(new_watcher), plan_(plan), inspector_(inspector) {}

  QueryMeter& meter() { return meter_; }
  // Runs the query, or a part of it. `work` returns whether that was the last.
  void run(const std::string& action, const std::function<bool()>& work);
  // For the thread that waits in `work`.
  void tick();
  // Does nothing if the query has ended already.
  void end(const std::string& error = "");

 private:
  void pause();
  nanobind::handle watcher();
  std::optional<FunctionView> slowest_function(int64_t elapsed);

  nanobind::handle new_watcher_;
  const PlanPtr& plan_;
  Inspector inspector_;
  QueryMeter meter_;
  Owner watcher_;
  std::string action_;
  std::vector<std::shared_ptr<UdfSite>> sites_;
  int64_t earlier_nanos_ = 0, started_ = 0, next_tick_ = 0;
  bool has_ticked_ = false, is_profiled_ = false, has_ended_ = false;
};

}  // namespace broadhead
