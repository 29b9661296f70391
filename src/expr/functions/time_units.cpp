// Time counted in units: sums, differences, sequences and buckets.

#include "expr/functions/array_building.h"
#include "expr/functions/coercion.h"
#include "expr/functions/nested.h"
#include "expr/functions/registry.h"
#include "expr/functions/text_parsing.h"
#include "expr/functions/text_scanner.h"
#include "expr/functions/time_arithmetic.h"
#include "kernels/calendar.h"

namespace broadhead {
namespace {

using enum TypeId;
using Step = broadhead::CalendarInterval;

constexpr std::pair<Text, Step> kUnits[] = {{"year", {12, 0, 0}},
                                            {"quarter", {3, 0, 0}},
                                            {"month", {1, 0, 0}},
                                            {"week", {0, 7, 0}},
                                            {"dayofyear", {0, 1, 0}},
                                            {"day", {0, 1, 0}},
                                            {"hour", {0, 0, kMicrosPerHour}},
                                            {"minute", {0, 0, kMicrosPerMinute}},
                                            {"second", {0, 0, kMicrosPerSecond}},
                                            {"millisecond", {0, 0, 1000}},
                                            {"microsecond", {0, 0, 1}}};

Step constant_unit(FunctionCall& call) {
  call.coerce(0, String);
  const Column given = call.required_constant(0, "unit");
  for (const auto& [name, unit] : kUnits) {
    if (given.is_valid(0) && equal_ignoring_ascii_case(name, given.get(0).as<Text>())) return unit;
  }
  throw Error(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
              "The value of parameter(s) `unit` in `" + call.name +
                  "` is invalid: expects a unit from YEAR to MICROSECOND, but got '" +
                  call.args[0]->name + "'.");
}

Checked<int64_t> add_steps(const TimeZone& zone, int64_t time, Step step, Int128 count) {
  const auto months = checked_narrow<int32_t>(step.months * count);
  const auto days = checked_narrow<int32_t>(step.days * count);
  const auto micros = checked_narrow<int64_t>(step.micros * count);
  if (!months.ok() || !days.ok() || !micros.ok()) return Outcome::Fail;
  return shift_time(zone, time, months.value, days.value, micros.value);
}

ExprPtr timestamp_add(FunctionCall& call) {
  const Step unit = constant_unit(call);
  call.coerce(1, Long);
  call.coerce_to_timestamp(2);
  return call.apply(
      call.args[2]->type,
      scalar_kernel([unit, &zone = call.zone_of(2)](Text, int64_t count, int64_t time) {
        return add_steps(zone, time, unit, count);
      }),
      Nullable::IfAnyArgumentIs, datetime_overflow(call));
}

// On the wall clock, rounded towards zero.
int64_t whole_units(Step unit, int64_t start, int64_t end) {
  if (unit.months == 0) {
    return static_cast<int64_t>((Int128{end} - start) / (unit.days * kMicrosPerDay + unit.micros));
  }
  const auto in_long_months = [](int64_t time) {
    const CivilDate date = civil_from_days(days_from_micros(time));
    return Int128{(int64_t{date.year} * 12 + date.month) * 32 + date.day} * kMicrosPerDay +
           floor_modulo(time, kMicrosPerDay);
  };
  return static_cast<int64_t>((in_long_months(end) - in_long_months(start)) /
                              (32 * kMicrosPerDay * unit.months));
}

ExprPtr timestamp_diff(FunctionCall& call) {
  const Step unit = constant_unit(call);
  call.coerce({String, Timestamp, Timestamp});
  return call.apply(Long,
                    scalar_kernel([unit, &zone = call.zone()](Text, int64_t from, int64_t to) {
                      return whole_units(unit, zone.to_wall_clock(from), zone.to_wall_clock(to));
                    }));
}

ExprPtr convert_timezone(FunctionCall& call) {
  if (call.size() == 2) call.args.insert(call.args.begin(), call.invoke("current_timezone", {}));
  call.coerce({String, String, TimestampNtz});
  return call.apply(
      TimestampNtz, scalar_kernel([](Text from, Text to, int64_t time) {
        return TimeZone::named(to).to_wall_clock(TimeZone::named(from).to_instant(time));
      }));
}

Step as_step(TypeId type, const Value& interval) {
  if (type == YearMonthInterval) return {interval.as<int32_t>(), 0, 0};
  if (type != DayTimeInterval) return interval.as<Step>();
  const auto micros = interval.as<int64_t>();
  return {0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay};
}

Int128 rough_micros(Step step) {
  return (Int128{step.months} * 28 + step.days) * kMicrosPerDay + step.micros;
}

// The last of `origin` plus whole steps that is not after `time`.
Checked<int64_t> bucket_start(const TimeZone& zone, Step step, int64_t time, int64_t origin) {
  const auto start_of = [&](int64_t count) -> Checked<int64_t> {
    if (step.months != 0) return add_steps(zone, origin, step, count);
    const auto micros = checked_narrow<int64_t>(rough_micros(step) * count);
    if (!micros.ok() || step.days == 0) return {wrapping_add(origin, micros.value), micros.ok()};
    return add_steps(zone, origin, as_step(DayTimeInterval, Value::of(micros.value)), 1);
  };
  for (int64_t count = wrapping_add<int64_t>(whole_units(step, origin, time), 1);; --count) {
    const Checked<int64_t> start = start_of(count);
    if (!start.ok() || start.value <= time) return start;
  }
}

ExprPtr time_bucket(FunctionCall& call) {
  call.require(0, is_ansi_interval(call.type(0)), "\"INTERVAL\"");
  call.coerce_to_timestamp(1);
  const TypePtr type = call.args[1]->type;
  if (call.size() == 2) {
    call.args.push_back(
        named_literal(type, Value::of(call.zone_of(1).to_instant(0)), call.settings));
  }
  call.coerce(2, type->id);
  const Value size = call.required_constant(0, "bucketSize").get(0);
  if (size.is_null()) return null_literal(type);
  const Step step = as_step(call.type(0).id, size);
  if (rough_micros(step) <= 0) {
    throw call.mismatch("VALUE_OUT_OF_RANGE", "The bucket size must be positive.");
  }
  return call.apply(
      type, scalar_kernel([step, &zone = call.zone_of(1)](Value, int64_t time, int64_t origin) {
        return bucket_start(zone, step, time, origin);
      }),
      Nullable::IfAnyArgumentIs, datetime_overflow(call));
}

}  // namespace

std::optional<Step> parse_calendar_interval(Text text) {
  TextScanner scanner{trim_blanks(text)};
  scanner.skip_ignoring_case("interval");
  Int128 months = 0, days = 0, micros = 0;
  do {
    scanner.rest = trim_blanks(scanner.rest);
    const int sign = scanner.sign();
    int64_t count;
    if (!scanner.number(1, 18, count)) return std::nullopt;
    const int32_t millionths = scanner.skip('.') ? scanner.fraction() : 0;
    scanner.rest = trim_blanks(scanner.rest);
    const auto unit = std::ranges::find_if(
        kUnits, [&](const auto& entry) { return scanner.skip_ignoring_case(entry.first); });
    if (unit == std::end(kUnits)) return std::nullopt;
    scanner.skip_ignoring_case("s");
    const Step step = unit->second;
    if (millionths != 0 && step.months != 0) return std::nullopt;
    months += Int128{sign} * count * step.months;
    days += Int128{sign} * count * step.days;
    micros +=
        sign * (Int128{count} * step.micros + millionths * rough_micros(step) / kMicrosPerSecond);
    if (!checked_narrow<int32_t>(months).ok() || !checked_narrow<int32_t>(days).ok() ||
        !checked_narrow<int64_t>(micros).ok()) {
      return std::nullopt;
    }
  } while (!scanner.rest.empty());
  return Step{static_cast<int32_t>(months), static_cast<int32_t>(days),
              static_cast<int64_t>(micros)};
}

ExprPtr time_sequence(FunctionCall& call) {
  const TypePtr element = call.unify(std::vector{0, 1}), type = array_type(element, false);
  if (call.size() == 3) call.require(2, is_interval(call.type(2)), "\"INTERVAL\"");
  const bool of_dates = element->id == Date;
  const auto count = [=, by = call.type(call.size() - 1).id, &zone = call.zone_of(0)](
                         Arena& arena, Row args) -> Checked<Segment> {
    if (args.is_null(0) || args.is_null(1) || args.is_null(args.size - 1)) return Outcome::Null;
    const auto time = [&](int i) {
      return of_dates ? micros_from_days(args.get<int32_t>(i)).value : args.get<int64_t>(i);
    };
    const int64_t first = time(0), last = time(1);
    const Step step = args.size == 3 ? as_step(by, args[2]) : Step{0, first <= last ? 1 : -1, 0};
    const Int128 rough = rough_micros(step);
    if (of_dates && step.months == 0 && step.days == 0) return Outcome::Fail;
    if (first != last && (rough == 0 || (rough > 0) != (first < last))) return Outcome::Fail;
    if (first != last && (Int128{last} - first) / rough >= kMaxElements) throw too_many_elements();
    thread_local std::vector<int64_t> times;
    for (times.assign(1, first); first != last;) {
      const Checked<int64_t> next = add_steps(zone, first, step, times.size());
      if (!next.ok() || (rough > 0 ? next.value > last : next.value < last)) break;
      times.push_back(next.value);
    }
    return build_array(arena, *type, std::ssize(times), [&](int32_t i) {
      return of_dates ? Value::of(days_from_micros(times[i])) : Value::of(times[i]);
    });
  };
  return call.apply(type, scalar_kernel(count), Nullable::IfAnyArgumentIs, illegal_sequence(call));
}

void register_time_units(Registry& registry) {
  registry.add("timestampadd", 3, timestamp_add);
  registry.add("timestampdiff", 3, timestamp_diff);
  registry.add("convert_timezone", {2, 3}, convert_timezone);
  registry.add("time_bucket", {2, 3}, time_bucket);
}

}  // namespace broadhead
