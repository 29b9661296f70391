#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace broadhead {

class PythonRuntime;

// The session's settings that the core reads, fixed for one analysis or one query.
struct Settings {
  bool ansi = true;
  bool case_sensitive = false;
  bool last_map_key_wins = false;     // else a repeated key is an error
  bool legacy_time_patterns = false;  // those of Java's SimpleDateFormat
  std::string time_zone = "UTC";
  int threads = 1;
  int shuffle_partitions = 200;
  int64_t memory_budget = int64_t{1} << 30;
  std::string spill_folder = "/tmp";
  bool force_spill = false;            // rows go to disk even when there is room for them
  int64_t batch_rows = 20'000;         // the most that operators pass at once
  int64_t python_batch_rows = 10'000;  // spark.sql.execution.arrow.maxRecordsPerBatch
  int64_t python_batch_bytes = int64_t{64} << 20;
  bool compile = true;
  bool strict_self_check = false;  // a compiled function that differs from CPython is an error
};

// What all the tasks of one query share.
struct QueryContext {
  Settings settings;
  PythonRuntime* python = nullptr;
  int64_t start_micros = 0;  // current_timestamp()
  std::atomic<bool> cancelled = false;
};

// One partition's work, on one thread.
struct TaskContext {
  QueryContext& query;
  int partition = 0;
  int partition_count = 1;

  // Throws if the query was cancelled. Anything that can run for long calls this as it goes.
  void check_cancelled() const;
};

}  // namespace broadhead
