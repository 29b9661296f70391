#include "workers/stream_call.h"

#include <algorithm>

#include "kernels/identical.h"

namespace broadhead {
namespace {

bool starts_alike(const Batch& left, const Batch& right, int64_t rows) {
  for (size_t k = 0; k < left.columns.size(); ++k) {
    const Column &ours = left.columns[k], &theirs = right.columns[k];
    for (int64_t row = 0; row < rows; ++row) {
      if (!identical_values(*ours.type, ours.get(row), theirs.get(row))) return false;
    }
  }
  return true;
}

}  // namespace

StreamCall::StreamCall(const UdfSite& site, std::vector<Field> fields, Input input,
                       bool describes_loop, const TaskContext& task)
    : site_(site),
      fields_(std::move(fields)),
      input_(std::move(input)),
      describes_loop_(describes_loop),
      task_(task),
      memory_left_(
          is_worker() ? -1 : task.query.settings.memory_budget / 4 / task.query.settings.threads) {}

StreamCall::~StreamCall() {
  if (paused_ || wants_input_) lease_->stop();
}

std::optional<Batch> StreamCall::next() {
  for (; !output_ended_; give_input()) {
    if (std::optional<Batch> output = next_without_input()) return output;
  }
  return std::nullopt;
}

std::optional<Batch> StreamCall::next_without_input() {
  while (!output_ended_ && (!wants_input_ || may_read_ || inputs_sent_ < inputs_.size())) {
    try {
      if (std::optional<Batch> output = advance()) return output;
    } catch (const WorkerDied& death) {
      prepare_retry(death);
    }
  }
  return std::nullopt;
}

// One turn of the exchange, which may give rows.
std::optional<Batch> StreamCall::advance() {
  Packet packet;
  if (!lease_) {
    lease_.emplace(site_, task_);
    packet.words = request_words(describes_loop_ ? "loop" : "stream", site_, task_, attempt_);
  } else if (std::exchange(paused_, false)) {
    packet.words = {"resume"};
  } else {
    packet = next_input();
  }

  wants_input_ = false;
  const Packet answer = lease_->exchange(packet);
  if (answer.words[0] == "done") {
    lease_.reset();
    output_ended_ = true;
    if (awaited_.rows > 0) throw unrepeatable();
  }
  wants_input_ = answer.words[0] == "next";
  in_first_loop_ = wants_input_ && answer.words.size() > 1;
  if (in_first_loop_ && !answer.words[1].empty()) loop_description_ = answer.words[1];
  paused_ = answer.words[0] == "output";
  if (!paused_) return std::nullopt;
  Batch output = without_repeated_rows(answer.tables[0].batch);
  if (output.rows == 0) return std::nullopt;
  remember(outputs_, output);
  return output;
}

Packet StreamCall::next_input() {
  if (inputs_sent_ < inputs_.size()) return {{"input"}, {{fields_, inputs_[inputs_sent_++]}}};
  may_read_ = false;
  if (memory_left_ < 0) {
    inputs_.clear();
    outputs_.clear();
  }
  const std::optional<Batch> batch = input_ended_ ? std::nullopt : input_();
  input_ended_ = !batch;
  if (input_ended_) return {{"end"}};
  remember(inputs_, *batch);
  ++inputs_sent_;
  return {{"input"}, {{fields_, *batch}}};
}

Batch StreamCall::without_repeated_rows(const Batch& output) {
  const int64_t repeated = std::min(awaited_.rows, output.rows);
  if (repeated == 0) return output;
  // A scalar function gives row i for row i, so a second run lines up whatever its values are.
  if (!is_scalar_iterator(site_.function->kind) && !starts_alike(awaited_, output, repeated)) {
    throw unrepeatable();
  }
  awaited_ = slice(awaited_, repeated, awaited_.rows - repeated);
  return slice(output, repeated, output.rows - repeated);
}

void StreamCall::remember(std::vector<Batch>& batches, const Batch& batch) {
  if (memory_left_ < 0) return;
  batches.push_back(batch);
  memory_left_ -= byte_size(batch);
}

void StreamCall::prepare_retry(const WorkerDied& death) {
  lease_.reset();
  wants_input_ = false;
  last_death_ = death;
  if (++attempt_ == kMaxAttempts) throw crash_error(*site_.function, death);
  if (memory_left_ < 0) {
    throw crash_error(*site_.function, death,
                      "It was not run again, because its partition is too large to remember within "
                      "spark.broadhead.memory.");
  }
  inputs_sent_ = 0;
  if (!outputs_.empty()) awaited_ = concat(outputs_);
}

Error StreamCall::unrepeatable() const {
  return crash_error(*site_.function, last_death_,
                     "It was run again, and gave other rows than those it had already given.");
}

}  // namespace broadhead
