#include "plan/aggregate_halves.h"

#include "expr/aggregate.h"

namespace broadhead {
namespace {

enum class Half : uint8_t { GivesStates, TakesStates };

class HalfAccumulator final : public Accumulator {
 public:
  HalfAccumulator(Half half, std::unique_ptr<Accumulator> whole)
      : half_(half), whole_(std::move(whole)) {}

  void update(const Batch& args, const int32_t* groups) override {
    if (half_ == Half::GivesStates) return whole_->update(args, groups);
    whole_->restore(args.columns[0], groups ? groups : std::vector<int32_t>(args.rows).data());
  }
  Column finish(const TaskContext& task) override {
    return half_ == Half::GivesStates ? whole_->save() : whole_->finish(task);
  }

  void resize(int64_t group_count) override { whole_->resize(group_count); }
  void merge(const Accumulator& other, std::span<const int32_t> from,
             std::span<const int32_t> into) override {
    whole_->merge(*static_cast<const HalfAccumulator&>(other).whole_, from, into);
  }
  int64_t bytes() const override { return whole_->bytes(); }
  Column save() const override { return whole_->save(); }
  void restore(const Column& states, const int32_t* groups) override {
    whole_->restore(states, groups);
  }

 private:
  Half half_;
  std::unique_ptr<Accumulator> whole_;
};

class HalfFunction final : public AggregateFunction {
 public:
  HalfFunction(Half half, const Expr& whole) : half_(half), whole_(whole.aggregate) {}

  std::unique_ptr<Accumulator> make_accumulator() const override {
    return std::make_unique<HalfAccumulator>(half_, whole_->make_accumulator());
  }

 private:
  Half half_;
  std::shared_ptr<const AggregateFunction> whole_;
};

}  // namespace

bool can_halve(const ExprPtr& aggregate) {
  const auto& function = aggregate->aggregate;
  return function && !function->without_distinct() && !function->make_accumulator()->keeps_rows();
}

ExprPtr saved_state(const ExprPtr& aggregate) {
  Expr half = *aggregate;
  half.op = "partial_" + half.op;
  half.name = "partial_" + half.name;
  half.type = aggregate->aggregate->make_accumulator()->save().type;
  half.nullable = false;
  half.aggregate = std::make_shared<HalfFunction>(Half::GivesStates, *aggregate);
  return make_expr(std::move(half));
}

ExprPtr from_states(const ExprPtr& aggregate, ExprPtr states) {
  Expr half = *aggregate;
  half.op = "merge_" + half.op;
  half.args = {std::move(states)};
  half.aggregate = std::make_shared<HalfFunction>(Half::TakesStates, *aggregate);
  return make_expr(std::move(half));
}

}  // namespace broadhead
