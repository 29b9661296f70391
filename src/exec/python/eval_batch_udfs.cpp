#include <deque>
#include <numeric>

#include "exec/batches.h"
#include "exec/python/loop_call.h"
#include "exec/python/operators.h"
#include "exec/python/row_queue.h"
#include "exec/streams.h"
#include "expr/projection.h"
#include "workers/pool.h"

namespace broadhead {
namespace {

// Appends the column of one call. Between its stages, a batch carries the arguments as its last
// columns.
class EvalBatchUdf final : public Operator {
 public:
  EvalBatchUdf(const Expr& call, const std::vector<ColumnId>& ids, OperatorPtr input)
      : site_(*call.udf),
        projection_(call.args, ids),
        width_(ids.size()),
        args_(call.args.size()),
        input_(std::move(input)) {
    std::iota(args_.begin(), args_.end(), static_cast<int>(width_));
  }

  int prepare(QueryContext& query) override { return input_->prepare(query); }

  std::optional<int64_t> known_rows(int partition) const override {
    return input_->known_rows(partition);
  }

  StreamPtr open(int partition, const TaskContext& task) override {
    StreamPtr batches = in_python_batches(with_arguments(partition, task), args_, task);
    if (is_scalar_iterator(site_.function->kind)) {
      return in_engine_batches(std::make_unique<IteratorStream>(*this, std::move(batches), task),
                               task);
    }
    if (const auto compiled = compiled_form(site_, task);
        !compiled || !compiled->reason().empty()) {
      return std::make_unique<WorkerStream>(*this, std::move(batches), task);
    }
    auto caller = std::make_unique<BatchCaller>(site_, task);
    return make_stream(task, [this, batches = std::move(batches), caller = std::move(caller)] {
      std::optional<Batch> batch = batches->next();
      if (batch) set_result(*batch, caller->call(select_columns(*batch, args_)).columns[0]);
      return batch;
    });
  }

 private:
  // A trip to a worker takes as long as a quick function does, so small batches share one. The
  // first goes alone, since it may be all that is wanted, and shows how large the results are.
  class WorkerStream final : public Stream {
   public:
    WorkerStream(const EvalBatchUdf& owner, StreamPtr input, const TaskContext& task)
        : owner_(owner), input_(std::move(input)), task_(task) {}

    std::optional<Batch> next() override {
      if (done_.empty()) make_trip();
      if (done_.empty()) return std::nullopt;
      Batch batch = std::move(done_.front());
      done_.pop_front();
      return batch;
    }

   private:
    static constexpr int64_t kTripBytes = 1 << 20;
    static constexpr size_t kTripBatches = 8;

    void make_trip() {
      std::vector<Batch> args;
      for (int64_t bytes = 0; input_ && bytes < kTripBytes && args.size() < kTripBatches;) {
        std::optional<Batch> batch = input_->next();
        if (!batch) {
          input_.reset();
          break;
        }
        args.push_back(select_columns(*batch, owner_.args_));
        bytes += value_bytes(*batch) + result_bytes_;
        owner_.site_.meter.add_rows(batch->rows);
        done_.push_back(*std::move(batch));
      }
      if (args.empty()) return;
      const std::vector<Column> results = call_on_batches(owner_.site_, args, task_);
      result_bytes_ = value_bytes({{results.back()}, results.back().size});
      for (size_t k = 0; k < results.size(); ++k) owner_.set_result(done_[k], results[k]);
    }

    const EvalBatchUdf& owner_;
    StreamPtr input_;
    const TaskContext& task_;
    std::deque<Batch> done_;
    int64_t result_bytes_ = kTripBytes;  // of one batch
  };

  // The function may read far ahead of what it gives, so the rows wait for their results.
  class IteratorStream final : public Stream {
   public:
    IteratorStream(const EvalBatchUdf& owner, StreamPtr input, const TaskContext& task)
        : owner_(owner),
          input_(std::move(input)),
          call_(
              owner.site_, argument_fields(owner.site_.arg_types), [this] { return feed(); },
              task) {}

    std::optional<Batch> next() override {
      // A partition without rows does not cost the function's set-up.
      if (!std::exchange(started_, true)) first_ = input_->next();
      if (!first_ && !fed_) return std::nullopt;
      std::optional<Batch> results = call_.next();
      while (results && results->rows == 0) results = call_.next();
      if (!results) return std::nullopt;
      Batch batch = waiting_.pop(results->rows);
      owner_.set_result(batch, results->columns[0]);
      return batch;
    }

   private:
    std::optional<Batch> feed() {
      const std::optional<Batch> batch =
          std::exchange(fed_, true) ? input_->next() : std::exchange(first_, std::nullopt);
      if (!batch) return std::nullopt;
      waiting_.push(*batch);
      return select_columns(*batch, owner_.args_);
    }

    const EvalBatchUdf& owner_;
    StreamPtr input_;
    std::optional<Batch> first_;
    bool started_ = false, fed_ = false;
    RowQueue waiting_;
    LoopCall call_;
  };

  StreamPtr with_arguments(int partition, const TaskContext& task) {
    return make_stream(task, [input = input_->open(partition, task),
                              projector = std::make_unique<Projector>(projection_, task)] {
      std::optional<Batch> batch = input->next();
      if (!batch) return batch;
      for (Column& argument : projector->run(*batch).columns) {
        batch->columns.push_back(std::move(argument));
      }
      return batch;
    });
  }

  void set_result(Batch& batch, Column result) const {
    batch.columns.resize(width_);
    batch.columns.push_back(std::move(result));
  }

  UdfSite& site_;
  Projection projection_;
  size_t width_;
  std::vector<int> args_;
  OperatorPtr input_;
};

}  // namespace

OperatorPtr make_eval_batch_udfs(const Plan& plan, OperatorPtr input) {
  std::vector<ColumnId> ids = output_ids(*plan.inputs[0]);
  for (const ExprPtr& call : std::get<op::EvalBatchUdfs>(plan.op).calls) {
    input = std::make_unique<EvalBatchUdf>(*call, ids, std::move(input));
    ids.push_back(plan.output[ids.size()].id);
  }
  return input;
}

}  // namespace broadhead
