#include "expr/tiering.h"

#include <utility>

#include "expr/evaluator.h"
#include "kernels/identical.h"

namespace broadhead {
namespace {

// Fewer batches or groups say little about the next ones, however many rows they have.
constexpr int kLanesToJudge = 8;

}  // namespace

std::shared_ptr<CompiledUdf> compiled_form(const UdfSite& site, const TaskContext& task) {
  return task.query.settings.compile ? task.query.python->compile(site, task.query) : nullptr;
}

ProgramPtr Tiering::program(uint64_t variant) const {
  // When most lanes run twice, going straight to the worker is faster.
  const bool mostly_marked =
      rows_.all >= kStepLanes && lanes_.all >= kLanesToJudge && lanes_.native * 2 < lanes_.all;
  return compiled_ && !mostly_marked ? compiled_->program(variant, task_.query) : nullptr;
}

void Tiering::count(Count lanes, Count rows) {
  lanes_ = {lanes_.all + lanes.all, lanes_.native + lanes.native};
  rows_ = {rows_.all + rows.all, rows_.native + rows.native};
  site_.meter.add_rows(rows.all, rows.native);
}

bool Tiering::self_check(const Program& program, const Column& native,
                         const std::function<Column()>& in_cpython) {
  std::string difference;
  try {
    const Column expected = in_cpython();
    const auto agree = program.may_round ? close_values : identical_values;
    for (int64_t lane = 0; lane < native.size; ++lane) {
      if (!agree(*native.type, native.get(lane), expected.get(lane))) {
        difference = "its compiled form gave another result than CPython";
      }
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    difference =
        std::string("its compiled form gave a result where CPython raised: ") + error.what();
  }
  if (difference.empty()) return program.self_checked = true;
  if (task_.query.settings.strict_self_check) {
    throw internal_error("The self-check of `" + site_.function->name + "` failed: " + difference +
                         ".");
  }
  std::exchange(compiled_, nullptr)->reject(difference);
  return false;
}

}  // namespace broadhead
