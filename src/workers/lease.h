#pragma once

#include <memory>
#include <string>

#include "expr/udf.h"
#include "workers/worker_process.h"

namespace broadhead {

// How often a function's work is started before the deaths of its workers are an error.
constexpr int kMaxAttempts = 4;

struct WorkerDied {
  std::string cause;
};
Error crash_error(const PythonFunction& function, const WorkerDied& death,
                  const std::string& why_no_retry);
Error crash_error(const PythonFunction& function, const WorkerDied& death);

// The words that ask for `site` to be run. `broadhead.worker.request` reads them.
std::vector<std::string> request_words(const std::string& verb, const UdfSite& site,
                                       const TaskContext& task, int attempt);
// Throws if the packet reports a failure.
void check_answer(const Packet& answer);

// Whether `become_worker` was called.
bool is_worker();

// The use of one worker for one request. The worker goes back to the pool if the request ran to its
// end, even a failed one; if not, it is killed.
class Lease {
 public:
  Lease(const UdfSite& site, const TaskContext& task);
  ~Lease();

  // The worker's next `done`, `next` or `output`. Throws WorkerDied, or the function's failure.
  Packet exchange(const Packet& packet);
  // Ends a stream that has just given output, so that its `finally` blocks run if they are quick.
  void stop() noexcept;

 private:
  Packet exchange(const Packet& packet, const Channel::WaitCheck& check);

  const UdfSite& site_;
  const TaskContext& task_;
  std::unique_ptr<WorkerProcess> worker_;
  Owner thread_;  // in place of the worker, if this process is one
  int64_t generation_ = 0;
  bool finished_ = false;
};

// Runs one `call` or `window`, again in another worker if the first dies.
std::vector<Table> run_request(const std::string& verb, const UdfSite& site,
                               std::vector<Table> tables, Place place, const TaskContext& task);

}  // namespace broadhead
