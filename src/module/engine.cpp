// One session's catalog and queries. Every call into the core releases the GIL, because the core's
// threads take it to compile and to drop functions.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "exec/query.h"
#include "module/bindings.h"
#include "module/gil.h"
#include "module/handles.h"
#include "module/query_watch.h"
#include "module/runtime.h"
#include "plan/analyser.h"
#include "plan/explain.h"
#include "plan/optimiser.h"
#include "plan/plan_nodes.h"

namespace nb = nanobind;

namespace broadhead {
namespace {

struct Engine {
  explicit Engine(nb::object new_watcher) : new_watcher(std::move(new_watcher)) {}

  nb::object new_watcher;
  Catalog catalog;
  SessionRuntime runtime;
  std::atomic<int64_t> interrupts = 0;  // a query ends if this changes while it runs
};

int64_t now_in_micros() {
  auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

// An optimised plan, to be run once.
class Query {
 public:
  Query(Engine& engine, const RelationHandle& source, const Settings& settings)
      : engine_(engine),
        interrupts_at_start_(engine.interrupts),
        context_{.settings = settings, .python = &engine.runtime, .start_micros = now_in_micros()},
        source_(source.relation),
        schema_(schema_of(*plan_of(*source.relation))),
        plan_(optimise(plan_of(*source.relation), engine.catalog, settings)),
        watch_(engine.new_watcher, plan_, {engine.runtime, context_.settings}) {}

  // The cursor's tasks may need the GIL to end, and Python destroys a query while it holds it.
  ~Query() {
    if (!cursor_) return;
    const nb::error_scope pending;
    try {
      WithoutGil released;
      cursor_.reset();
      watch_.end();
    } catch (const std::exception&) {
      // Only the profile misses a query that was not read to its end.
    }
  }

  RowsHandle collect(ResultForm form = ResultForm::Columns) {
    std::vector<Batch> batches;
    run_whole("Collect", [&] { batches = run_query(plan_, context_, supervision(), form); });
    return rows(std::move(batches));
  }
  int partition_count() {
    int count = 0;
    run_whole("CountPartitions", [&] { count = count_partitions(plan_, context_, supervision()); });
    return count;
  }
  void write(const WriteRequest& request) {
    run_whole("Write", [&] { run_write(plan_, request, context_, supervision()); });
  }

  // The rows stay in a cache entry of their own, which never needs its input again.
  RelationHandle checkpoint() {
    const std::vector<Attribute>& output = plan_of(*source_)->output;
    const op::Cached rows{new_cache_entry(), all_positions(output.size())};
    const PlanPtr stored = make_plan(rows, {plan_}, output);
    run_whole("Checkpoint", [&] { count_partitions(stored, context_, supervision()); });
    const op::Local nothing{std::make_shared<const std::vector<Batch>>(), rows.columns};
    return {with_plan(*source_, make_plan(rows, {make_plan(nothing, {}, output)}, output))};
  }

  std::optional<RowsHandle> next_rows() {
    if (!cursor_) cursor_ = std::make_unique<QueryCursor>(plan_, context_, supervision());
    std::optional<Batch> batch;
    watch_.run("Iterate", [&] { return !(batch = cursor_->next()); });
    if (!batch) return std::nullopt;
    return rows({std::move(*batch)});
  }

 private:
  RowsHandle rows(std::vector<Batch> batches) const {
    return {std::make_shared<std::vector<Batch>>(std::move(batches)), schema_};
  }

  void run_whole(const std::string& action, const std::function<void()>& work) {
    watch_.run(action, [&] { return work(), true; });
  }

  Supervision supervision() { return {watch_.meter(), check()}; }

  InterruptCheck check() {
    return [this] {
      if (engine_.interrupts != interrupts_at_start_ || is_shutting_down()) {
        throw Error(ErrorKind::Cancelled, "OPERATION_CANCELED", "The query was cancelled.");
      }
      watch_.tick();
      nb::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      nb::module_::import_("broadhead.ctrl_c").attr("cancel_if_leaving")();
    };
  }

  Engine& engine_;
  int64_t interrupts_at_start_;
  QueryContext context_;
  RelationPtr source_;
  TypePtr schema_;
  PlanPtr plan_;
  QueryWatch watch_;
  std::unique_ptr<QueryCursor> cursor_;
};

RelationHandle analyse_message(Engine& engine, const nb::dict& relation, const Settings& settings) {
  Message message = to_message(relation);
  WithoutGil released;
  const auto run = [&](const RelationPtr& values) {
    return *Query(engine, {values}, settings).collect().batches;
  };
  return {analyse(message, engine.catalog, settings, run)};
}

std::vector<OperatorView> outline(Engine& engine, const RelationHandle& source,
                                  const Settings& settings, bool optimised) {
  PlanPtr plan = plan_of(*source.relation);
  if (optimised) plan = optimise(plan, engine.catalog, settings);
  return Inspector(engine.runtime, settings).plan(plan);
}

std::vector<FunctionView> functions(Engine& engine, const RelationHandle& source,
                                    const Settings& settings) {
  const Inspector inspector(engine.runtime, settings);
  std::vector<FunctionView> views;
  for (const auto& site : udf_sites(plan_of(*source.relation))) {
    views.push_back(inspector.function(*site, site->meter.total()));
  }
  return views;
}

void uncache(Engine& engine, const RelationHandle& source) {
  if (auto entry = engine.catalog.cache_entry(*plan_of(*source.relation))) {
    release_cache_entry(*entry);
  }
  engine.catalog.uncache(*source.relation);
}

const nb::call_guard<WithoutGil> kWithoutGil;

void bind_queries(nb::module_& core) {
  nb::enum_<SaveMode>(core, "SaveMode")
      .value("ERROR_IF_EXISTS", SaveMode::ErrorIfExists)
      .value("APPEND", SaveMode::Append)
      .value("OVERWRITE", SaveMode::Overwrite)
      .value("IGNORE", SaveMode::Ignore);

  nb::enum_<ResultForm>(core, "ResultForm")
      .value("COLUMNS", ResultForm::Columns)
      .value("PANDAS", ResultForm::Pandas)
      .value("OBJECTS", ResultForm::Objects);

  nb::class_<Query>(core, "Query")
      .def(nb::init<Engine&, const RelationHandle&, const Settings&>(), nb::keep_alive<1, 2>(),
           kWithoutGil)
      .def("collect", &Query::collect, kWithoutGil)
      .def("checkpoint", &Query::checkpoint, kWithoutGil)
      .def("next_rows", &Query::next_rows, kWithoutGil)
      .def("partition_count", &Query::partition_count, kWithoutGil)
      .def(
          "write",
          [](Query& self, const std::string& format, const std::string& path, SaveMode mode,
             const FileOptions& options, const std::vector<std::string>& partition_by) {
            self.write({format, path, mode, options, partition_by});
          },
          kWithoutGil);
}

void bind_catalog(nb::class_<Engine>& engine) {
  engine
      .def(
          "create_view",
          [](Engine& self, const std::string& name, const RelationHandle& source, bool replace) {
            self.catalog.create_view(name, source.relation, replace);
          },
          kWithoutGil)
      .def(
          "drop_view",
          [](Engine& self, const std::string& name) { return self.catalog.drop_view(name); },
          kWithoutGil)
      .def(
          "find_view",
          [](Engine& self, const std::string& name) -> std::optional<RelationHandle> {
            if (RelationPtr view = self.catalog.find_view(name)) return RelationHandle{view};
            return std::nullopt;
          },
          kWithoutGil)
      .def(
          "view_names", [](Engine& self) { return self.catalog.view_names(); }, kWithoutGil)
      .def(
          "register_function",
          [](Engine& self, const std::string& name, const FunctionHandle& held) {
            self.catalog.register_function(name, held.function);
          },
          kWithoutGil)
      .def(
          "use_database",
          [](Engine& self, const std::string& name) { self.catalog.use_database(name); },
          kWithoutGil)
      .def(
          "function_names", [](Engine& self) { return self.catalog.function_names(); }, kWithoutGil)
      .def(
          "cache",
          [](Engine& self, const RelationHandle& source) {
            self.catalog.cache(*source.relation, new_cache_entry());
          },
          kWithoutGil)
      .def("uncache", &uncache, kWithoutGil)
      .def(
          "is_cached",
          [](Engine& self, const RelationHandle& source) {
            return self.catalog.cache_entry(*plan_of(*source.relation)) != nullptr;
          },
          kWithoutGil)
      .def("clear_cache", [](Engine& self) { self.catalog.clear_cache(); }, kWithoutGil);
}

}  // namespace

void bind_engine(nb::module_& core) {
  nb::class_<Engine> engine(core, "Engine");
  engine.def(nb::init<nb::object>())
      .def("analyse", &analyse_message)
      .def("outline", &outline, kWithoutGil)
      .def("functions", &functions, kWithoutGil)
      .def("interrupt", [](Engine& self) { ++self.interrupts; });
  bind_catalog(engine);
  bind_queries(core);
}

}  // namespace broadhead
