// The periods that `window` and `session_window` put a time in.

#include "expr/functions/array_building.h"
#include "expr/functions/coercion.h"
#include "expr/functions/flat_cast.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "expr/functions/time_arithmetic.h"
#include "kernels/calendar.h"

namespace broadhead {
namespace {

using enum TypeId;

TypePtr period_type(const TypePtr& time) { return struct_type({{"start", time}, {"end", time}}); }

int64_t constant_duration(FunctionCall& call, int index) {
  if (call.type(index).is_integer()) call.coerce(index, Long);
  const Column given = call.required_constant(index, "duration");
  if (given.is_valid(0) && (call.is(index, Long) || call.is(index, DayTimeInterval))) {
    return given.get(0).as<int64_t>();
  }
  if (given.is_valid(0) && call.is(index, String)) {
    const auto length = parse_calendar_interval(given.get(0).as<Text>());
    if (length && length->months == 0) {
      const Checked<int64_t> micros = micros_from_days(length->days, length->micros);
      if (micros.ok()) return micros.value;
    }
  }
  throw analysis_error("CANNOT_PARSE_INTERVAL",
                       "Unable to parse '" + call.args[index]->name +
                           "'. Give a duration in weeks or smaller units, such as '10 minutes'.");
}

// The windows that hold `time`, latest first.
Segment windows_around(Arena& arena, const Type& type, int64_t time, int64_t length, int64_t slide,
                       int64_t offset) {
  const int64_t since_latest = floor_modulo(wrapping_subtract(time, offset), slide);
  const int64_t count = (length - since_latest - 1) / slide + 1;
  if (count > kMaxElements) throw too_many_elements();
  const Segment rows = new_segment(arena, *type.element(), static_cast<int32_t>(count));
  return build_array(arena, type, count, [&](int32_t i) {
    const int64_t start = wrapping_subtract(time, since_latest + i * slide);
    rows.columns[0].data<int64_t>()[i] = start;
    rows.columns[1].data<int64_t>()[i] = wrapping_add(start, length);
    return Value::of(Segment{rows.columns, i, 1});
  });
}

ExprPtr window_time(FunctionCall& call) {
  const Type& period = call.type(0);
  call.require(
      0, period.id == Struct && period.fields.size() == 2 && is_datetime(*period.fields[1].type),
      "\"STRUCT<start, end>\"");
  const ExprPtr end = struct_field(call.args[0], 1);
  return call.invoke("timestampadd", {string_literal("microsecond"), int_literal(-1), end});
}

ExprPtr time_window(FunctionCall& call) {
  if (call.is(0, Struct)) call.args[0] = call.invoke("window_time", {call.args[0]});
  call.coerce_to_timestamp(0);
  const int64_t length = constant_duration(call, 1);
  const int64_t slide = call.size() > 2 ? constant_duration(call, 2) : length;
  const int64_t offset = call.size() > 3 ? constant_duration(call, 3) : 0;
  if (length <= 0 || slide <= 0) {
    throw call.mismatch("VALUE_OUT_OF_RANGE", "The window and slide durations must be positive.");
  }
  if (slide > length || offset >= slide || offset <= -slide) {
    throw call.mismatch("PARAMETER_CONSTRAINT_VIOLATION",
                        "The slide duration must be at most the window duration, and more than "
                        "the start time.");
  }
  const TypePtr period = period_type(call.args[0]->type);
  const TypePtr type = array_type(period, false);
  const ExprPtr windows =
      call.apply(type, scalar_kernel([=](Arena& arena, int64_t time) {
                   return windows_around(arena, *type, time, length, slide, offset);
                 }));
  KernelPtr only =
      scalar_kernel([](Segment all) { return Checked<Value>(element_of(all, 0), all.size == 1); });
  return broadhead::call(
      std::string(kTimeWindow), period, only, {windows}, Nullable::Never, [](const Row&) {
        return unsupported("a sliding `window` outside a select list or grouping key");
      });
}

ExprPtr session_window(FunctionCall& call) {
  if (call.is(0, Struct)) call.args[0] = call.invoke("window_time", {call.args[0]});
  call.coerce_to_timestamp(0);
  call.require(1, call.is(1, String) || is_interval(call.type(1)), "\"INTERVAL\"");
  const ExprPtr time = call.args[0];
  const ExprPtr gap = call.is(1, String) ? cast(call.args[1], type_of(TypeId::CalendarInterval),
                                                CastMode::Try, call.settings)
                                         : call.args[1];
  const TypePtr period = period_type(time->type);
  return broadhead::call(std::string(kSessionWindow), period, identity_kernel(),
                         {struct_of(period, {time, call.invoke("+", {time, gap})})},
                         Nullable::Never);
}

std::string named_alone(const FunctionCall& call) { return call.name; }

}  // namespace

void register_time_periods(Registry& registry) {
  registry.add("window", {2, 4}, time_window).named(named_alone);
  registry.add("session_window", 2, session_window).named(named_alone);
  registry.add("window_time", 1, window_time);
}

}  // namespace broadhead
