#include "exec/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>

#include "exec/memory_budget.h"
#include "exec/query_meter.h"
#include "kernels/error.h"

namespace broadhead {
namespace {

// Address space only: pages are touched as they are needed.
constexpr size_t kStackBytes = size_t{128} << 20;

class ThreadPool {
 public:
  void start(std::function<void()> job) {
    {
      const std::lock_guard lock(mutex_);
      if (jobs_.size() >= idle_) add_thread();
      jobs_.push_back(std::move(job));
    }
    work_.notify_one();
  }

 private:
  void add_thread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    const int code = pthread_create(
        &thread, &attributes, [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->serve(); },
        this);
    pthread_attr_destroy(&attributes);
    if (code != 0) {
      throw Error(ErrorKind::Runtime, "",
                  "Cannot start a thread: " + std::generic_category().message(code));
    }
    ++idle_;
  }

  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);; ++idle_) {
      work_.wait(lock, [&] { return !jobs_.empty(); });
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      --idle_;
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<std::function<void()>> jobs_;
  size_t idle_ = 0;
};

// Never destroyed, since its threads never end. A forked child has none of them, and starts anew.
ThreadPool& pool() {
  static ThreadPool* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new ThreadPool; });
    return new ThreadPool;
  }();
  return *instance;
}

// A helper may wake after the loop has ended. It then touches only this, which it keeps alive.
class Loop {
 public:
  Loop(QueryContext& query, int count, const std::function<void(int)>& body)
      : query_(query), body_(body), count_(count) {}

  void work() {
    std::unique_lock lock(mutex_);
    while (next_ < count_ && !error_) {
      const int index = next_++;
      ++running_;
      lock.unlock();
      const std::exception_ptr error = attempt(index);
      lock.lock();
      --running_;
      if (error && !error_) {
        error_ = error;
        query_.cancelled = true;
      }
    }
    if (running_ == 0) stopped_.notify_one();
  }

  void finish() {
    const Working waiting(nullptr);
    std::unique_lock lock(mutex_);
    stopped_.wait(lock, [&] { return running_ == 0; });
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr attempt(int index) const {
    const Working working(meter_);
    try {
      TaskContext{query_}.check_cancelled();
      body_(index);
      return nullptr;
    } catch (const std::exception&) {
      return std::current_exception();
    }
  }

  QueryContext& query_;
  const std::function<void(int)>& body_;
  const int count_;
  OperatorMeter* const meter_ = Working::current();
  std::mutex mutex_;
  std::condition_variable stopped_;
  int next_ = 0, running_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void start_on_engine_thread(std::function<void()> job) { pool().start(std::move(job)); }

void parallel_for(QueryContext& query, int count, const std::function<void(int)>& body) {
  const auto loop = std::make_shared<Loop>(query, count, body);
  try {
    for (int helper = 1; helper < std::min(count, working_threads(query.settings)); ++helper) {
      start_on_engine_thread([loop] { loop->work(); });
    }
  } catch (const Error&) {
    // The threads that did start share the work.
  }
  loop->work();
  loop->finish();
}

}  // namespace broadhead
