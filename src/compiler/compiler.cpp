#include "compiler/compiler.h"

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>

#include "compiler/interpreter.h"
#include "compiler/python_owner.h"
#include "expr/udf_lanes.h"

namespace broadhead {
namespace {

namespace nb = nanobind;
using compiler::Compilation;
using compiler::Interpreter;
using compiler::Refusal;
using compiler::Sym;

constexpr int kMaxPasses = 60;
constexpr size_t kMaxCachedFunctions = 256;
// Each combination of integer arguments with and without nulls is a program of its own.
constexpr size_t kMaxProgramsPerFunction = 32;
constexpr size_t kMaxLoopsPerFunction = 4;

struct Signature {
  std::shared_ptr<const PythonFunction> function;
  std::vector<TypePtr> arg_types;
  std::vector<std::string> keywords;
  std::vector<std::pair<int, std::string>> literal_texts{};  // arguments taken as constants
  std::string loop{};  // what a worker says of the loop of a function of an iterator
};

ProgramPtr run_pass(Compilation& compilation, const Signature& signature, const Sym& entry) {
  const UdfKind kind = signature.function->kind;
  const bool by_row = is_row_kind(kind);
  compilation.has_long_loops = !by_row;
  Interpreter interpreter(compilation, 1);
  compiler::Syms inputs;
  const auto add_input = [&](const TypePtr& type) {
    const Reg reg = interpreter.builder.input(type->slot_width());
    inputs.push_back(type->id == TypeId::Null
                         ? Sym::none()
                         : Sym::runtime(reg, compilation.intern(type), by_row));
  };
  for (const TypePtr& type : lane_column_types(kind, signature.arg_types)) {
    add_input(by_row ? type : array_type(type));
  }
  for (const auto& [position, text] : signature.literal_texts) {
    inputs[position] =
        compilation.keep(compilation.same_as_before(position, nb::str(text.data(), text.size())));
  }
  if (is_pandas_aggregate_kind(kind)) add_input(type_of(TypeId::Long));
  return interpreter.run(entry, inputs, compilation.intern(lane_result_type(*signature.function)));
}

Sym make_entry(Compilation& compilation, const Signature& signature, nb::handle variant) {
  const PythonFunction& function = *signature.function;
  nb::list types, keywords;
  for (const TypePtr& type : signature.arg_types)
    types.append(nb::handle(compilation.describe(type).object));
  for (const std::string& keyword : signature.keywords) keywords.append(keyword.c_str());
  return compilation.keep(
      nb::module_::import_("broadhead.models.entry")
          .attr("make_entry")(held(function.snapshot), static_cast<int>(function.kind),
                              nb::tuple(types), nb::tuple(keywords),
                              nb::handle(compilation.describe(lane_result_type(function)).object),
                              variant, nb::bytes(signature.loop.data(), signature.loop.size())));
}

ProgramPtr compile_passes(const Signature& signature, nb::handle variant, QueryContext& query) {
  Compilation compilation(query);
  const Sym entry = make_entry(compilation, signature, variant);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    compilation.start_pass();
    ProgramPtr program;
    try {
      program = run_pass(compilation, signature, entry);
    } catch (const Refusal&) {
      if (!compilation.again) throw;
    }
    if (compilation.again) continue;
    program->may_round = compilation.may_round;
    using Parts = std::pair<ProgramPtr, Owner>;
    return {std::make_shared<const Parts>(program, compilation.table_memory.release()),
            program.get()};
  }
  throw Refusal{"has values whose types do not settle"};
}

// What came of compiling for all the variants that agree with `variant` in the bits `consulted`.
struct Attempt {
  ProgramPtr program;
  std::string reason;
  uint64_t variant = 0, consulted = 0;
};

// One thread compiles at a time. Compiling holds the GIL anyway, threads that want the same
// function then share the work, and none sees a model that another has half imported.
std::unique_lock<std::timed_mutex> wait_for_turn(QueryContext& query) {
  static std::timed_mutex compiling;
  const nb::gil_scoped_acquire gil;
  for (std::unique_lock turn(compiling, std::defer_lock);; compiler::check_interrupts(query)) {
    const nb::gil_scoped_release others_run;
    if (turn.try_lock_for(std::chrono::milliseconds(50))) return turn;
  }
}

Attempt compile(const Signature& signature, uint64_t bits, QueryContext& query) {
  const nb::gil_scoped_acquire gil;
  const nb::object variant = nb::module_::import_("broadhead.models.entry").attr("Variant")(bits);
  Attempt attempt{nullptr, "", bits};
  try {
    attempt.program = compile_passes(signature, variant, query);
  } catch (const Refusal& refusal) {
    attempt.reason = (refusal.what.starts_with("line ") ? "" : "it ") + refusal.what;
  } catch (const compiler::OutOfSteps&) {
    attempt.reason = "it takes too many steps to compile";
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const nb::object explain =
        nb::module_::import_("broadhead.models.linker").attr("explain_error");
    attempt.reason = nb::str(explain(error.value())).c_str();
  }
  attempt.consulted = nb::cast<uint64_t>(variant.attr("consulted"));
  return attempt;
}

// The most recently used of some compiled functions.
class RecentFunctions {
 public:
  explicit RecentFunctions(size_t capacity) : capacity_(capacity) {}
  std::shared_ptr<CompiledUdf> get(const std::string& key, const Signature& signature,
                                   QueryContext& query);

  std::shared_ptr<CompiledUdf> latest() const {
    const std::lock_guard lock(mutex_);
    return entries_.empty() ? nullptr : entries_.front().compiled;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<CompiledUdf> compiled;
  };

  std::shared_ptr<CompiledUdf> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->compiled;
  }

  const size_t capacity_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // the most recently used first
};

class CompiledFunction final : public CompiledUdf {
 public:
  CompiledFunction(Signature signature, QueryContext& query) : signature_(std::move(signature)) {
    const Attempt& first = attempts_.emplace_back(compile(signature_, 0, query));
    // A function of an iterator may have no program, and yet a loop that compiles after its set-up.
    const bool awaits_loop =
        is_pandas_stream_kind(signature_.function->kind) && signature_.loop.empty();
    if (!awaits_loop) reason_ = first.reason;
  }

  std::string reason() const override {
    if (const auto loop = loops_.latest()) return loop->reason();
    const std::lock_guard lock(mutex_);
    return reason_;
  }

  ProgramPtr program(uint64_t variant, QueryContext& query) override {
    if (const auto known = known_program(variant)) return *known;
    const auto turn = wait_for_turn(query);
    if (const auto known = known_program(variant)) return *known;
    // The lock is not held while waiting for the GIL, whose holder may want it.
    Attempt attempt = compile(signature_, variant, query);
    const std::lock_guard lock(mutex_);
    return attempts_.emplace_back(std::move(attempt)).program;
  }

  std::shared_ptr<CompiledUdf> loop(const std::string& description, QueryContext& query) override {
    Signature signature = signature_;
    signature.loop = description;
    return loops_.get(description, signature, query);
  }

  void reject(const std::string& reason) override {
    {
      const std::lock_guard lock(mutex_);
      if (!reason_.empty()) return;
      reason_ = reason;
    }
    const nb::gil_scoped_acquire gil;
    nb::module_::import_("broadhead.models.linker")
        .attr("warn_of_rejection")(signature_.function->name.c_str(), reason.c_str());
  }

 private:
  std::optional<ProgramPtr> known_program(uint64_t variant) const {
    const std::lock_guard lock(mutex_);
    if (!reason_.empty()) return nullptr;
    for (const Attempt& attempt : attempts_) {
      if (((attempt.variant ^ variant) & attempt.consulted) == 0) return attempt.program;
    }
    if (attempts_.size() >= kMaxProgramsPerFunction) return nullptr;
    return std::nullopt;
  }

  const Signature signature_;
  mutable std::mutex mutex_;
  std::string reason_;
  std::vector<Attempt> attempts_;
  RecentFunctions loops_{kMaxLoopsPerFunction};
};

std::shared_ptr<CompiledUdf> RecentFunctions::get(const std::string& key,
                                                  const Signature& signature, QueryContext& query) {
  if (auto known = find(key)) return known;
  std::list<Entry> evicted;  // freed after the locks, as that takes the GIL
  const auto turn = wait_for_turn(query);
  if (auto known = find(key)) return known;
  const auto compiled = std::make_shared<CompiledFunction>(signature, query);
  const std::lock_guard lock(mutex_);
  entries_.push_front({key, compiled});
  if (entries_.size() > capacity_) {
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
  }
  return compiled;
}

std::string exact_name(const Type& type) {
  std::string name = simple_name(type) + type.user_defined;
  for (const Field& field : type.fields)
    name += (field.nullable ? "?" : "!") + exact_name(*field.type);
  return name;
}

std::string cache_key(const UdfSite& site) {
  const PythonFunction& function = *site.function;
  // Compiled code changes no broadcast, so it does not matter which one holds a value.
  std::string key = function.digest.substr(0, function.digest.find(' ')) +
                    std::to_string(static_cast<int>(function.kind)) +
                    exact_name(*function.result_type);
  for (const TypePtr& type : site.arg_types) key += '\0' + exact_name(*type);
  for (const std::string& keyword : site.keywords) key += '\1' + keyword;
  return key;
}

}  // namespace

struct CompilerCache::State {
  RecentFunctions functions{kMaxCachedFunctions};
};

CompilerCache::CompilerCache() : state_(std::make_unique<State>()) {}
CompilerCache::~CompilerCache() = default;

std::shared_ptr<CompiledUdf> CompilerCache::get(const UdfSite& site, QueryContext& query) {
  std::string key = cache_key(site);
  Signature signature{site.function, site.arg_types, site.keywords};
  const auto for_any_values = state_->functions.get(key, signature, query);
  if (site.literal_texts.empty() || !is_row_kind(site.function->kind) ||
      for_any_values->reason().empty()) {
    return for_any_values;
  }
  // A pattern or a format has to be a constant.
  signature.literal_texts = site.literal_texts;
  for (const auto& [position, text] : site.literal_texts) {
    key += '\2' + std::to_string(position) + " " + std::to_string(text.size()) + " " + text;
  }
  return state_->functions.get(key, signature, query);
}

}  // namespace broadhead
