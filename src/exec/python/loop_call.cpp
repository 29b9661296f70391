#include "exec/python/loop_call.h"

#include <utility>

#include "exec/batches.h"

namespace broadhead {

LoopCall::LoopCall(UdfSite& site, std::vector<Field> fields, StreamCall::Input input,
                   const TaskContext& task)
    : site_(site),
      task_(task),
      input_(std::move(input)),
      compiled_(is_pandas_stream_kind(site.function->kind) ? compiled_form(site, task) : nullptr),
      is_bare_loop_(compiled_ && compiled_->program(0, task.query)),
      looks_for_loop_(compiled_ && !is_bare_loop_),
      worker_(site, std::move(fields), [this] { return feed(); }, looks_for_loop_, task) {
  if (is_bare_loop_) start_loop(compiled_);
}

void LoopCall::start_loop(std::shared_ptr<CompiledUdf> loop) {
  loop_.emplace(site_, task_, std::move(loop),
                [this](const Batch& args, Place) { return run_in_worker(args); });
}

std::optional<Batch> LoopCall::next() {
  if (looks_for_loop_) {
    if (std::optional<Batch> output = worker_.next_without_input()) return output;
    looks_for_loop_ = false;
    if (!worker_.wants_input()) return std::nullopt;
    const std::shared_ptr<CompiledUdf> loop =
        compiled_->loop(worker_.loop_description(), task_.query);
    if (loop->reason().empty()) start_loop(loop);
  }
  if (loop_ && !is_bare_loop_ && !worker_.waits_in_first_loop()) loop_.reset();
  if (loop_ && !input_ended_) {
    if (const std::optional<Batch> batch = input_()) return loop_->call(*batch);
    input_ended_ = true;
  }
  if (is_bare_loop_ && !worker_.wants_input()) return std::nullopt;
  return worker_.next();
}

std::optional<Batch> LoopCall::feed() {
  if (loop_) return std::exchange(for_worker_, std::nullopt);
  std::optional<Batch> batch = input_();
  if (batch) site_.meter.add_rows(batch->rows);
  return batch;
}

// The self-check runs there too, as only the worker has all that the set-up made.
Batch LoopCall::run_in_worker(const Batch& args) {
  if (failure_) std::rethrow_exception(failure_);
  for_worker_ = args;
  worker_.give_input();
  std::vector<Batch> outputs;
  try {
    while (std::optional<Batch> output = worker_.next_without_input()) outputs.push_back(*output);
  } catch (const Error&) {
    failure_ = std::current_exception();
    throw;
  }
  const TypePtr& type = site_.function->result_type;
  return concat_rows(outputs, site_.function->kind == UdfKind::PandasMap
                                  ? lane_column_types(UdfKind::PandasMap, {&type, 1})
                                  : std::vector{type});
}

}  // namespace broadhead
