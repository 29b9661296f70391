#include "exec/python/fed_call.h"

#include "exec/python/group_caller.h"
#include "exec/python/loop_call.h"
#include "exec/python/row_queue.h"
#include "exec/streams.h"
#include "expr/projection.h"

namespace broadhead {
namespace {

Projection row_call(const std::shared_ptr<UdfSite>& site) {
  Expr call;
  call.kind = ExprKind::Udf;
  call.udf = site;
  call.type = site->function->result_type;
  std::vector<ColumnId> ids;
  for (const Field& argument : argument_fields(site->arg_types)) {
    ids.push_back(static_cast<ColumnId>(ids.size() + 1));
    call.args.push_back(column_ref(ids.back(), argument.name, argument.type, true));
  }
  return {{make_expr(std::move(call))}, ids};
}

struct RowCaller {
  RowCaller(const std::shared_ptr<UdfSite>& site, const TaskContext& task)
      : projection(row_call(site)), projector(projection, task) {}

  const Projection projection;
  Projector projector;
};

}  // namespace

bool gives_frames(UdfKind kind) {
  switch (kind) {
    case UdfKind::PandasMap:
    case UdfKind::ArrowMap:
    case UdfKind::PandasGroupedMap:
    case UdfKind::PandasGroupedMapIterator:
    case UdfKind::PandasCogroupedMap:
    case UdfKind::ArrowGroupedMap:
    case UdfKind::ArrowGroupedMapIterator:
    case UdfKind::ArrowCogroupedMap: return true;
    default: return false;
  }
}

FedCall::FedCall(std::shared_ptr<UdfSite> site, const Settings& settings, PythonRuntime& runtime)
    : site_(std::move(site)), query_{.settings = settings, .python = &runtime} {}

FedCall::~FedCall() = default;

std::string FedCall::reason() { return query_.python->compile(*site_, query_)->reason(); }

Batch FedCall::on_batch(const Batch& args) {
  if (!on_batch_) on_batch_ = batch_caller();
  return on_batch_(args);
}

std::function<Batch(const Batch&)> FedCall::batch_caller() {
  if (is_row_kind(site_->function->kind)) {
    return [caller = std::make_shared<RowCaller>(site_, task_)](const Batch& args) {
      return caller->projector.run(args);
    };
  }
  return [caller = std::make_shared<BatchCaller>(*site_, task_)](const Batch& args) {
    return caller->call(args);
  };
}

void FedCall::start_stream(StreamCall::Input input) {
  std::vector<Field> fields = gives_frames(site_->function->kind)
                                  ? site_->arg_types[0]->fields
                                  : argument_fields(site_->arg_types);
  auto call = std::make_unique<LoopCall>(*site_, std::move(fields), std::move(input), task_);
  results_ = in_engine_batches(
      make_stream(task_, [call = std::move(call)] { return call->next(); }), task_);
}

void FedCall::start_groups(Batch keys, std::vector<GroupSteps::Side> sides) {
  if (!group_caller_) group_caller_ = std::make_unique<GroupCaller>(*site_, task_);
  auto steps = std::make_unique<GroupSteps>(std::move(keys), std::move(sides), query_.settings);
  auto call_step = [this, steps = std::move(steps)]() -> std::optional<Batch> {
    const std::optional<Groups> groups = steps->next();
    if (!groups) return std::nullopt;
    if (gives_frames(site_->function->kind)) return group_caller_->map(*groups);
    return Batch{{group_caller_->aggregate(*groups)}, groups->keys.rows};
  };
  results_ = in_engine_batches(make_stream(task_, std::move(call_step)), task_);
}

std::optional<Batch> FedCall::next() {
  std::optional<Batch> batch = results_->next();
  if (!batch) results_ = stream_of({}, task_);
  return batch;
}

}  // namespace broadhead
