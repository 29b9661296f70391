// The aggregates that need all of a group's values: lists, sets, percentiles and the mode.

#include <cmath>
#include <limits>
#include <numeric>

#include "expr/aggregates/fold.h"
#include "expr/aggregates/grouping_key.h"
#include "expr/aggregates/row_keeper.h"
#include "expr/functions/array_building.h"
#include "expr/functions/coercion.h"
#include "expr/projection.h"
#include "kernels/group.h"
#include "kernels/selection.h"
#include "kernels/sort.h"
#include "kernels/sort_code.h"

namespace broadhead {
namespace {

// Group g is rows [offsets[g], offsets[g + 1]) of the arguments.
struct Collected {
  Batch args;
  std::vector<int32_t> offsets;
  const TaskContext& task;

  int32_t groups() const { return static_cast<int32_t>(offsets.size()) - 1; }
};
using Summary = std::function<Column(Collected)>;

// Keeps the rows in which no argument is null, as the bytes of their slots.
class Collector final : public RowKeeper {
 public:
  Collector(std::vector<TypePtr> types, Summary summary)
      : types_(std::move(types)), summary_(std::move(summary)), slots_(types_.size()) {}

  void resize(int64_t group_count) override {
    for (Slots& slots : slots_) slots.resize(group_count);
  }

  void update(const Batch& args, const int32_t* groups) override {
    const auto has_nulls = [](const Column& column) { return null_count(column) != 0; };
    const bool is_one_run =
        args.rows > 0 && std::ranges::none_of(args.columns, has_nulls) &&
        (!groups || std::count(groups, groups + args.rows, groups[0]) == args.rows);
    for (size_t k = 0; k < types_.size(); ++k) {
      const Column arg = types_[k]->has_heap() ? compact(args.columns[k]) : args.columns[k];
      if (arg.heap) heap_->keep(arg.heap);
      value_bytes_ += byte_size(arg);
      if (is_one_run) {
        slots_[k][groups ? groups[0] : 0].append(arg.data<char>(), args.rows * arg.width);
        continue;
      }
      for_each_complete_row(args, [&](int64_t row) {
        slots_[k][groups ? groups[row] : 0].append(arg.data<char>() + row * arg.width, arg.width);
      });
    }
  }

  void merge(const Accumulator& other, std::span<const int32_t> from,
             std::span<const int32_t> into) override {
    const auto& later = static_cast<const Collector&>(other);
    if (&later != this) heap_->keep(later.heap_);
    for (size_t k = 0; k < types_.size(); ++k) {
      for (size_t i = 0; i < from.size(); ++i) slots_[k][into[i]] += later.slots_[k][from[i]];
    }
  }

  Column finish(const TaskContext& task) override {
    auto [args, offsets] = kept();
    return summary_({std::move(args), std::move(offsets), task});
  }

  int64_t bytes() const override {
    return value_bytes_ + slots_.size() * slots_[0].size() * sizeof(std::string);
  }

 private:
  using Slots = std::vector<std::string>;  // of one argument, for each group

  Kept kept() const override {
    Kept all;
    for (const std::string& group : slots_[0]) {
      all.args.rows += std::ssize(group) / types_[0]->slot_width();
      if (all.args.rows > std::numeric_limits<int32_t>::max()) {
        throw unsupported("collecting more than 2,147,483,647 values in one partition");
      }
      all.offsets.push_back(static_cast<int32_t>(all.args.rows));
    }
    for (size_t k = 0; k < types_.size(); ++k) {
      Column& column = all.args.columns.emplace_back(new_column(types_[k], all.args.rows));
      column.heap = heap_;
      char* next = column.data<char>();
      for (const std::string& group : slots_[k]) next = std::ranges::copy(group, next).out;
    }
    return all;
  }

  std::vector<TypePtr> types_;
  Summary summary_;
  std::vector<Slots> slots_;
  int64_t value_bytes_ = 0;
  std::shared_ptr<Arena> heap_ = std::make_shared<Arena>();
};

AccumulatorMaker collector(const Exprs& args, const Summary& summary) {
  std::vector<TypePtr> types;
  for (const ExprPtr& arg : args) types.push_back(arg->type);
  return [=] { return std::make_unique<Collector>(types, summary); };
}

// Each group in the order of its first argument.
void sort_groups(Collected& all, bool ascending = true) {
  std::vector<int32_t> order(all.args.rows);
  std::iota(order.begin(), order.end(), 0);
  const SortColumn key{all.args.columns[0], ascending};
  sort_segments({&key, 1}, order, all.offsets, all.task);
  all.args = take(all.args, order);
}

ExprPtr resolve_list(FunctionCall& call) {
  const TypePtr element = call.args[0]->type, type = array_type(element, false);
  AccumulatorMaker make = collector(
      call.args, [type](Collected all) { return nest(type, all.args.columns, all.offsets); });
  if (call.name == "collect_set") {
    if (holds_map(*element)) {
      throw call.mismatch("UNSUPPORTED_INPUT_TYPE", "The input of `collect_set` can't be \"MAP\".");
    }
    make = over_distinct_rows({element}, make);
  }
  return with_nullable(aggregate_node(call, type, call.args, make), false);
}

// An aggregate that is a scalar function of each group's array of `element`.
ExprPtr function_of_list(const FunctionCall& call, const ExprPtr& element,
                         const std::function<ExprPtr(const ExprPtr& list)>& function) {
  const ExprPtr list = column_ref(new_column_id(), "list", array_type(element->type, false), false);
  const ExprPtr result = function(list);
  const auto projection =
      std::make_shared<const Projection>(Exprs{result}, std::vector{list->column});
  const Summary summary = [=](Collected all) {
    const Batch lists{{nest(list->type, all.args.columns, all.offsets)}, all.groups()};
    return Projector(*projection, all.task).run(lists).columns[0];
  };
  const Exprs args{element};
  return with_nullable(
      aggregate_node(call, result->type, args, collector(args, summary), constants_from(call, 1)),
      result->nullable);
}

ExprPtr resolve_listagg(FunctionCall& call) {
  if (call.size() == 1)
    call.args.push_back(named_literal(type_of(TypeId::Null), {}, call.settings));
  call.coerce_to_text(0);
  const TypePtr type = call.args[0]->type, text = type_of(TypeId::String);
  call.coerce(1, type->id);
  const auto as = [&](const ExprPtr& value, const TypePtr& to) {
    return cast(value, to, CastMode::Ansi, call.settings);
  };
  return function_of_list(call, call.args[0], [&](const ExprPtr& list) {
    const ExprPtr separator = coalesce({as(call.args[1], text), string_literal("")});
    const ExprPtr has_any = call.invoke(">", {call.invoke("array_size", {list}), int_literal(0)});
    return case_when({has_any, as(call.invoke("array_join", {list, separator}), type)});
  });
}

ExprPtr resolve_union(FunctionCall& call) {
  require_array(call);
  return function_of_list(call, call.args[0], [&](const ExprPtr& list) {
    const ExprPtr all = call.invoke("array_compact", {call.invoke("flatten", {list})});
    return call.invoke("array_distinct", {all});
  });
}

// One fraction, or an array of them.
struct Percentages {
  std::vector<double> fractions;
  bool is_array = false;

  TypePtr result_type(const TypePtr& element) const {
    return is_array ? array_type(element, false) : element;
  }

  std::string variant() const {
    std::string text;
    for (const double fraction : fractions)
      text += " " + std::to_string(std::bit_cast<uint64_t>(fraction));
    return text;
  }

  // `values` has a row for each fraction of each group. A group without rows is null.
  Column arrange(const Column& values, const Collected& all) const {
    if (!is_array) return values;
    std::vector<int32_t> offsets;
    for (int32_t group = 0; group <= all.groups(); ++group)
      offsets.push_back(group * fractions.size());
    const Column arrays = nest(result_type(values.type), {values}, offsets);
    for (int32_t group = 0; group < all.groups(); ++group) {
      arrays.set_valid(group, !fractions.empty() && values.is_valid(offsets[group]));
    }
    return arrays;
  }
};

Percentages constant_percentages(FunctionCall& call) {
  const TypePtr& fraction = type_of(TypeId::Double);
  Percentages result{{}, call.is(1, TypeId::Array)};
  if (result.is_array) {
    call.cast_to(1, array_type(fraction));
  } else {
    call.coerce(1, TypeId::Double);
  }
  const Column given = call.required_constant(1, "percentage");
  const Column values = result.is_array ? flatten(given, 0) : given;
  if (!given.is_valid(0) || null_count(values) != 0) {
    throw call.mismatch("UNEXPECTED_NULL", "The percentage must not be null.");
  }
  result.fractions.assign(values.data<double>(), values.data<double>() + values.size);
  if (!std::ranges::all_of(result.fractions, [](double p) { return p >= 0 && p <= 1; })) {
    throw call.mismatch("VALUE_OUT_OF_RANGE", "The percentage must be between [0.0, 1.0].");
  }
  return result;
}

// The running count of the rows, each repeated by its frequency.
std::vector<int64_t> running_counts(const Column& frequencies) {
  std::vector<int64_t> counts(frequencies.size + 1);
  for (int64_t row = 0; row < frequencies.size; ++row) {
    const int64_t frequency = frequencies.data<int64_t>()[row];
    if (frequency < 0 || __builtin_add_overflow(counts[row], frequency, &counts[row + 1])) {
      throw Error(ErrorKind::IllegalArgument, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION",
                  "The frequencies of a percentile must not be negative, nor their sum overflow.");
    }
  }
  return counts;
}

// Gives these rows the values that they would have if the groups were sorted. Each group has
// equally many of them, which are -1 if it is empty.
void settle_ranks(Collected& all, std::span<const int32_t> rows) {
  const Column& values = all.args.columns[0];
  const auto select = [&]<class T>(T* data) {
    std::vector<int32_t> ranks(rows.size() / std::max(all.groups(), 1));
    for (int32_t group = 0; group < all.groups(); ++group) {
      const int32_t start = all.offsets[group];
      for (size_t k = 0; k < ranks.size(); ++k) ranks[k] = rows[group * ranks.size() + k] - start;
      std::ranges::sort(ranks);
      select_ranks(std::span(data + start, data + all.offsets[group + 1]), ranks);
    }
  };
  if (values.type->id == TypeId::Double) return select(values.data<double>());
  if (values.type->id == TypeId::Long) return select(values.data<int64_t>());
  sort_groups(all);
}

Column interpolate_percentiles(Collected all, const Percentages& percentages) {
  const bool has_frequencies = all.args.columns.size() > 1;
  if (has_frequencies) sort_groups(all);
  const std::vector<int64_t> counts =
      has_frequencies ? running_counts(all.args.columns[1]) : std::vector<int64_t>();
  const auto count_before = [&](int32_t row) { return has_frequencies ? counts[row] : row; };
  const auto row_of = [&](int64_t count) {
    return static_cast<int32_t>(
        has_frequencies ? std::ranges::upper_bound(counts, count) - counts.begin() - 1 : count);
  };

  // For each result, the rows below and above it, and how far it is from the first.
  std::vector<int32_t> rows;
  std::vector<double> weights;
  for (int32_t group = 0; group < all.groups(); ++group) {
    const int64_t first = count_before(all.offsets[group]);
    const int64_t size = count_before(all.offsets[group + 1]) - first;
    for (const double fraction : percentages.fractions) {
      const double rank = static_cast<double>(size - 1) * fraction;
      weights.push_back(rank - std::floor(rank));
      for (const double whole : {std::floor(rank), std::ceil(rank)}) {
        const int64_t place = whole < static_cast<double>(size) ? std::llround(whole) : size - 1;
        rows.push_back(size == 0 ? -1 : row_of(first + place));
      }
    }
  }
  if (!has_frequencies) settle_ranks(all, rows);

  const double* settled = all.args.columns[0].data<double>();
  const Column values = new_column(type_of(TypeId::Double), std::ssize(weights), true);
  for (int64_t k = 0; k < values.size; ++k) {
    if (rows[2 * k] < 0) {
      values.set(k, {});
      continue;
    }
    const double low = settled[rows[2 * k]], high = settled[rows[2 * k + 1]];
    values.set(k, Value::of(low == high ? low : low + weights[k] * (high - low)));
  }
  return percentages.arrange(values, all);
}

ExprPtr resolve_percentile(FunctionCall& call) {
  if (is_ansi_interval(call.type(0))) throw unsupported("`" + call.name + "` of intervals");
  call.coerce_to_number(0);
  call.cast_to(0, type_of(TypeId::Double));
  Exprs args{call.args[0]};
  const Percentages percentages =
      call.size() == 1 ? Percentages{{0.5}} : constant_percentages(call);
  const bool has_frequencies = call.size() == 3;
  call.default_to(2, 1);
  if (has_frequencies) {
    call.require(2, call.type(2).is_integer(), "\"INTEGRAL\"");
    call.cast_to(2, type_of(TypeId::Long));
    args.push_back(call.args[2]);
  }
  const Summary summary = [=](Collected all) {
    return interpolate_percentiles(std::move(all), percentages);
  };
  return aggregate_node(call, percentages.result_type(type_of(TypeId::Double)), args,
                        collector(args, summary), percentages.variant());
}

// The exact answer, which meets any accuracy.
ExprPtr resolve_nearest_percentile(FunctionCall& call) {
  if (!is_datetime(call.type(0)) && !is_ansi_interval(call.type(0))) call.coerce_to_number(0);
  const Percentages percentages = constant_percentages(call);
  call.default_to(2, 10'000);
  call.require(2, call.type(2).is_integer(), "\"INTEGRAL\"");
  const Summary summary = [=](Collected all) {
    std::vector<int32_t> rows;
    for (int32_t group = 0; group < all.groups(); ++group) {
      const int32_t start = all.offsets[group], size = all.offsets[group + 1] - start;
      for (const double fraction : percentages.fractions) {
        const auto rank = static_cast<int32_t>(std::ceil(fraction * size));
        rows.push_back(size == 0 ? -1 : start + std::max(rank - 1, 0));
      }
    }
    settle_ranks(all, rows);
    return percentages.arrange(take(all.args.columns[0], rows), all);
  };
  const Exprs args{call.args[0]};
  return aggregate_node(call, percentages.result_type(args[0]->type), args,
                        collector(args, summary), percentages.variant());
}

// Sorts the groups, and gives for each the rows of its most frequent values, lowest first.
Grouping most_frequent_rows(Collected& all) {
  sort_groups(all);
  const Column& values = all.args.columns[0];
  Grouping modes{{}, {0}};
  for (int32_t group = 0; group < all.groups(); ++group) {
    int32_t start = all.offsets[group], longest = 0;
    for (int32_t row = start; row < all.offsets[group + 1]; ++row) {
      if (compare_values(*values.type, values.get(start), values.get(row)) != 0) start = row;
      if (row - start >= longest)
        longest = row - start + 1, modes.order.resize(modes.offsets.back());
      if (row - start + 1 == longest) modes.order.push_back(start);
    }
    modes.offsets.push_back(static_cast<int32_t>(modes.order.size()));
  }
  return modes;
}

// Of values that are equally frequent, the lowest.
Column most_frequent(Collected all) {
  const auto [modes, offsets] = most_frequent_rows(all);
  std::vector<int32_t> rows(all.groups(), -1);
  for (int32_t group = 0; group < all.groups(); ++group) {
    if (offsets[group] < offsets[group + 1]) rows[group] = modes[offsets[group]];
  }
  return take(all.args.columns[0], rows);
}

ExprPtr resolve_all_modes(FunctionCall& call) {
  const bool skips_nulls = constant_flag(call, 1, "dropna");
  const TypePtr type = array_type(call.args[0]->type);
  const Summary summary = [=](Collected all) {
    const auto [modes, offsets] = most_frequent_rows(all);
    const Column values = take(all.args.columns[0], modes);
    return nest(type, {skips_nulls ? values : flatten(values, 0)}, offsets);
  };
  // Inside a struct, a null value is not skipped.
  const Exprs args{skips_nulls ? call.args[0] : make_struct({"value"}, {call.args[0]})};
  return aggregate_node(call, type, args, collector(args, summary));
}

ExprPtr resolve_mode(FunctionCall& call) {
  if (constant_flag(call, 1, "deterministic")) {
    call.namer = [](const FunctionCall& mode) {
      return "mode() WITHIN GROUP (ORDER BY " + mode.args[0]->name + " DESC)";
    };
  }
  call.args.resize(1);
  return aggregate_node(call, call.args[0]->type, call.args, collector(call.args, most_frequent));
}

}  // namespace

ExprPtr resolve_top_values(FunctionCall& call, bool greatest) {
  call.require_ordering(call.type(1));
  const auto count = constant_parameter(call, 2, TypeId::Int, "k").as<int32_t>();
  if (count < 1) throw call.mismatch("VALUE_OUT_OF_RANGE", "The k must be positive.");
  const TypePtr type = array_type(call.args[0]->type);
  const Summary summary = [=](Collected all) {
    sort_groups(all, !greatest);
    const Column values = flatten(all.args.columns[1], 0);
    const Column arrays = nest(type, {values}, all.offsets);
    for (int32_t group = 0; group < all.groups(); ++group) {
      int32_t& size = arrays.data<Segment>()[group].size;
      size = std::min(size, count);
      arrays.set_valid(group, size > 0);
    }
    return compact(arrays);
  };
  // Inside a struct, a null value is not skipped.
  const Exprs args{call.args[1], make_struct({"value"}, {call.args[0]})};
  return aggregate_node(call, type, args, collector(args, summary), constants_from(call, 2));
}

void register_pandas_collections(Registry& registry) {
  registry.add("pandas_mode", 2, resolve_all_modes);
  registry.add("collect_top_k", 3, [](FunctionCall& call) {
    return function_of_list(call, call.args[0], [&](const ExprPtr& list) {
      const ExprPtr sorted = call.invoke("sort_array", {list, call.args[2]});
      return call.invoke("slice", {sorted, int_literal(1), call.args[1]});
    });
  });
}

void register_collections(Registry& registry) {
  registry.add("collect_list array_agg", 1, resolve_list).named("collect_list");
  registry.add("collect_set", 1, resolve_list);
  registry.add("collect_union", 1, resolve_union);
  registry.add("listagg string_agg", {1, 2}, resolve_listagg);
  registry.add("median", 1, resolve_percentile);
  registry.add("percentile", {2, 3}, resolve_percentile);
  registry.add("percentile_approx approx_percentile", {2, 3}, resolve_nearest_percentile);
  registry.add("mode", {1, 2}, resolve_mode);
}

}  // namespace broadhead
