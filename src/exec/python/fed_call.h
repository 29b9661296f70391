#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/operator.h"
#include "exec/python/group_steps.h"
#include "workers/stream_call.h"

namespace broadhead {

class GroupCaller;

// One task's calls of a function on rows that another engine has scheduled and shuffled. The work
// is done on the caller's thread, by the operators' own means. Use it without the GIL.
class FedCall {
 public:
  FedCall(std::shared_ptr<UdfSite> site, const Settings& settings, PythonRuntime& runtime);
  ~FedCall();

  const UdfSite& site() const { return *site_; }
  // Why the function runs in CPython; empty if it is native.
  std::string reason();

  // The results of a row or scalar function, as one column.
  Batch on_batch(const Batch& args);
  // These two give their results through `next`.
  void start_stream(StreamCall::Input input);
  void start_groups(Batch keys, std::vector<GroupSteps::Side> sides);
  std::optional<Batch> next();

 private:
  std::function<Batch(const Batch&)> batch_caller();

  const std::shared_ptr<UdfSite> site_;
  QueryContext query_;
  const TaskContext task_{query_};
  std::function<Batch(const Batch&)> on_batch_;
  std::unique_ptr<GroupCaller> group_caller_;
  StreamPtr results_;
};

// Whether a function of this kind gives the columns of a frame, not one column.
bool gives_frames(UdfKind kind);

}  // namespace broadhead
