#include "workers/lease.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "kernels/type_json.h"
#include "workers/driver_python.h"
#include "workers/pool.h"

namespace broadhead {
namespace {

constexpr std::chrono::milliseconds kStopPatience{500};

struct IdleWorkers {
  std::mutex mutex;
  std::vector<std::unique_ptr<WorkerProcess>> workers;
  int64_t generation = 0;  // of workers: `stop_workers` begins the next
};

// Never destroyed, since the engine's threads may outlast static objects. Workers end themselves
// when the driver does.
IdleWorkers& idle() {
  static auto* workers = new IdleWorkers;
  return *workers;
}

std::atomic<bool> process_is_worker = false;

}  // namespace

void become_worker() { process_is_worker = true; }
bool is_worker() { return process_is_worker; }

void stop_workers() {
  std::vector<std::unique_ptr<WorkerProcess>> stopped;
  const std::lock_guard lock(idle().mutex);
  stopped.swap(idle().workers);
  ++idle().generation;
}

Error crash_error(const PythonFunction& function, const WorkerDied& death,
                  const std::string& why_no_retry) {
  return {ErrorKind::Python, "",
          "The Python worker that ran the function `" + function.name + "` " + death.cause + ". " +
              why_no_retry};
}

Error crash_error(const PythonFunction& function, const WorkerDied& death) {
  return crash_error(function, death,
                     "The work was tried " + std::to_string(kMaxAttempts) +
                         " times, and its worker died each time.");
}

std::vector<std::string> request_words(const std::string& verb, const UdfSite& site,
                                       const TaskContext& task, int attempt) {
  const PythonFunction& function = *site.function;
  const Settings& settings = task.query.settings;
  std::vector<std::string> words = {verb,
                                    std::to_string(task.query.start_micros),
                                    std::to_string(task.partition),
                                    std::to_string(attempt),
                                    function.digest,
                                    function.name,
                                    std::to_string(static_cast<int>(function.kind)),
                                    type_to_json(*function.result_type),
                                    settings.time_zone,
                                    std::to_string(settings.python_batch_rows)};
  words.insert(words.end(), site.keywords.begin(), site.keywords.end());
  return words;
}

void check_answer(const Packet& answer) {
  if (answer.words[0] == "failed") throw Error(ErrorKind::Python, "", answer.words[1]);
}

Lease::Lease(const UdfSite& site, const TaskContext& task) : site_(site), task_(task) {
  if (is_worker()) {
    thread_ = new_stream_thread(*site.function);
    return;
  }
  {
    const std::lock_guard lock(idle().mutex);
    generation_ = idle().generation;
    while (!worker_ && !idle().workers.empty()) {
      if (idle().workers.back()->is_alive()) worker_ = std::move(idle().workers.back());
      idle().workers.pop_back();
    }
  }
  if (!worker_) worker_ = WorkerProcess::start(task.query.settings.threads);
}

Lease::~Lease() {
  if (!finished_ || !worker_) return;
  worker_->trim();
  const std::lock_guard lock(idle().mutex);
  if (generation_ == idle().generation) idle().workers.push_back(std::move(worker_));
}

Packet Lease::exchange(const Packet& packet) {
  task_.check_cancelled();
  int64_t since = steady_nanos();
  const auto count_time = [&] {
    const int64_t now = steady_nanos();
    site_.meter.add_worker_time(now - std::exchange(since, now));
  };
  try {
    Packet answer = exchange(packet, [&] {
      count_time();
      task_.check_cancelled();
    });
    count_time();
    return answer;
  } catch (const ChannelClosed&) {
    throw WorkerDied{worker_->cause_of_death()};
  }
}

void Lease::stop() noexcept {
  const auto deadline = std::chrono::steady_clock::now() + kStopPatience;
  try {
    exchange({{"stop"}}, [&] {
      if (std::chrono::steady_clock::now() > deadline) throw ChannelClosed();
    });
  } catch (const std::exception&) {
    // Nobody wants more of this function's rows, so its failure changes no answer.
  }
}

Packet Lease::exchange(const Packet& packet, const Channel::WaitCheck& check) {
  Packet answer =
      worker_ ? worker_->exchange(packet, check) : exchange_with_thread(thread_, packet);
  while (answer.words[0] == "fetch") {
    answer = worker_->exchange(answer_fetch(answer, *site_.function, task_.query.settings.threads),
                               check);
  }
  finished_ = answer.words[0] == "done" || answer.words[0] == "failed";
  check_answer(answer);
  // Updates come only with the end of a request, so work that is run again counts once.
  if (finished_ && !answer.words[1].empty()) apply_accumulator_updates(answer.words[1]);
  return answer;
}

std::vector<Table> run_request(const std::string& verb, const UdfSite& site,
                               std::vector<Table> tables, Place place, const TaskContext& task) {
  Packet request{{}, std::move(tables)};
  for (int attempt = 0;; ++attempt) {
    request.words = request_words(verb, site, task, attempt);
    if (place == Place::Driver || is_worker()) {
      Packet answer = run_in_driver(request, *site.function);
      check_answer(answer);
      return std::move(answer.tables);
    }
    try {
      return Lease(site, task).exchange(request).tables;
    } catch (const WorkerDied& death) {
      if (attempt + 1 == kMaxAttempts) throw crash_error(*site.function, death);
    }
  }
}

}  // namespace broadhead
