// Fields of dates and timestamps, and moving through the calendar.

#include <cmath>
#include <map>

#include "expr/functions/coercion.h"
#include "expr/functions/compiled_argument.h"
#include "expr/functions/datetime_pattern.h"
#include "expr/functions/registry.h"
#include "kernels/calendar.h"
#include "kernels/time_zone.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

using enum TypeId;

std::string in_lower_case(Text text) {
  std::string lower(text);
  for (char& c : lower) c = ascii_lower(c);
  return lower;
}

Resolver time_field(int32_t TimeOfDay::* field) {
  return [field](FunctionCall& call) {
    call.coerce_to_timestamp(0);
    return call.apply(Int, scalar_kernel([field, &zone = call.zone_of(0)](int64_t time) {
                        return time_of_day(zone.to_wall_clock(time)).*field;
                      }));
  };
}

int32_t last_day(int32_t days) {
  const CivilDate date = civil_from_days(days);
  return wrapping_add(days, days_in_month(date.year, date.month) - date.day);
}

// The day may be written in full, or as its first two or three letters.
Checked<int32_t> next_day(int32_t days, Text name) {
  for (int32_t weekday = 0; weekday < 7; ++weekday) {
    const Text full = kWeekdayNames[weekday];
    const bool is_short = name.size() == 2 || name.size() == 3;
    if (equal_ignoring_ascii_case(name, is_short ? full.substr(0, name.size()) : full)) {
      return wrapping_add(days, (weekday - weekday_of(days) + 6) % 7 + 1);
    }
  }
  return Outcome::Fail;
}

// Counts every month as 31 days, and is whole between equal days or two ends of months.
double months_between(int64_t end, int64_t start, bool round_off, const TimeZone& zone) {
  const int32_t end_day = days_from_micros(zone.to_wall_clock(end));
  const int32_t start_day = days_from_micros(zone.to_wall_clock(start));
  const CivilDate to = civil_from_days(end_day), from = civil_from_days(start_day);
  const double months = (to.year - from.year) * 12 + to.month - from.month;
  if (to.day == from.day || (last_day(end_day) == end_day && last_day(start_day) == start_day)) {
    return months;
  }
  // Elapsed time, which is not that on the clock on a day when the clock changes.
  const auto since_midnight = [&](int64_t instant, int32_t day) {
    const int64_t midnight = zone.to_instant(micros_from_days(day).value);
    return wrapping_subtract(instant, midnight) / kMicrosPerSecond;
  };
  const int64_t seconds = (to.day - from.day) * int64_t{86'400} + since_midnight(end, end_day) -
                          since_midnight(start, start_day);
  const double exact = months + static_cast<double>(seconds) / (31 * 86'400);
  return round_off ? std::floor(exact * 1e8 + 0.5) / 1e8 : exact;
}

ExprPtr resolve_months_between(FunctionCall& call) {
  if (call.size() == 2) {
    call.args.push_back(named_literal(type_of(Boolean), Value::of(true), call.settings));
  }
  call.coerce({Timestamp, Timestamp, Boolean});
  return call.apply(Double,
                    scalar_kernel([&zone = call.zone()](int64_t end, int64_t start, bool round) {
                      return months_between(end, start, round, zone);
                    }));
}

// A unit to truncate to. All zeros if it is unknown.
struct Period {
  int32_t months = 0, days = 0;
  int64_t micros = 0;
};

Period period_named(Text name) {
  static const std::map<std::string, Period> kPeriods = {{"year", {12}},
                                                         {"yyyy", {12}},
                                                         {"yy", {12}},
                                                         {"quarter", {3}},
                                                         {"month", {1}},
                                                         {"mon", {1}},
                                                         {"mm", {1}},
                                                         {"week", {0, 7}},
                                                         {"day", {0, 1}},
                                                         {"dd", {0, 1}},
                                                         {"hour", {0, 0, kMicrosPerHour}},
                                                         {"minute", {0, 0, kMicrosPerMinute}},
                                                         {"second", {0, 0, kMicrosPerSecond}},
                                                         {"millisecond", {0, 0, 1000}},
                                                         {"microsecond", {0, 0, 1}}};
  const auto found = kPeriods.find(in_lower_case(name));
  return found == kPeriods.end() ? Period() : found->second;
}

int64_t first_day_of(Period period, int32_t days) {
  if (period.months == 0) return int64_t{days} - weekday_of(days) % period.days;
  const CivilDate date = civil_from_days(days);
  return days_from_civil({date.year, date.month - (date.month - 1) % period.months, 1});
}

ExprPtr truncate_date(FunctionCall& call) {
  call.coerce({Date, String});
  const CompiledArgument<Period> period_of(call, 1, period_named);
  return call.apply(Date, scalar_kernel([period_of](int32_t days, Text unit) -> Checked<int32_t> {
                      const Period period = period_of(unit);
                      if (period.months == 0 && period.days < 7) return Outcome::Null;
                      return static_cast<int32_t>(first_day_of(period, days));
                    }),
                    Nullable::Always);
}

Checked<int64_t> truncate(const TimeZone& zone, int64_t time, Period period) {
  const int64_t wall_clock = zone.to_wall_clock(time);
  if (period.micros != 0) {
    return zone.to_instant(wrapping_subtract(wall_clock, floor_modulo(wall_clock, period.micros)),
                           time);
  }
  if (period.months == 0 && period.days == 0) return Outcome::Null;
  const Checked<int64_t> midnight =
      micros_from_days(first_day_of(period, days_from_micros(wall_clock)));
  return {zone.to_instant(midnight.value), midnight.ok()};
}

ExprPtr truncate_timestamp(FunctionCall& call) {
  call.coerce({String, Timestamp});
  const CompiledArgument<Period> period_of(call, 0, period_named);
  return call.apply(Timestamp,
                    scalar_kernel([period_of, &zone = call.zone()](Text unit, int64_t time) {
                      return truncate(zone, time, period_of(unit));
                    }),
                    Nullable::Always);
}

Resolver zone_shift(int64_t (TimeZone::*convert)(int64_t) const) {
  return [convert](FunctionCall& call) {
    call.coerce({Timestamp, String});
    return call.apply(Timestamp, scalar_kernel([convert](int64_t time, Text zone) {
                        return (TimeZone::named(zone).*convert)(time);
                      }));
  };
}

ExprPtr seconds_with_fraction(FunctionCall call) {
  call.coerce_to_timestamp(1);
  return call.apply(decimal_type(8, 6),
                    scalar_kernel([&zone = call.zone_of(1)](Text, int64_t time) {
                      return Int128{floor_modulo(zone.to_wall_clock(time), kMicrosPerMinute)};
                    }));
}

// Null if the interval has no such field.
ExprPtr interval_field(FunctionCall call, Text field) {
  struct Part {
    Text name;
    TypeId interval;
    int unit;
    int64_t size, count;  // how long it is, and how many make the next unit
  };
  static constexpr Part kParts[] = {{"year", YearMonthInterval, 0, 12, 0},
                                    {"month", YearMonthInterval, 1, 1, 12},
                                    {"day", DayTimeInterval, 0, kMicrosPerDay, 0},
                                    {"hour", DayTimeInterval, 1, kMicrosPerHour, 24},
                                    {"minute", DayTimeInterval, 2, kMicrosPerMinute, 60},
                                    {"second", DayTimeInterval, 3, 1, kMicrosPerMinute}};
  const Type& type = call.type(1);
  if (!is_ansi_interval(type)) throw unsupported("extracting a field of a calendar interval");
  for (const Part& part : kParts) {
    if (part.name != field || part.interval != type.id) continue;
    if (part.unit < type.start_unit || part.unit > type.end_unit) return nullptr;
    const TypePtr result = part.unit == 3 ? decimal_type(8, 6) : type_of(part.count ? Byte : Int);
    // A narrower slot is the first bytes of the wider one.
    return call.apply(result, scalar_kernel([&part](Text, Value interval) {
                        const int64_t all = part.interval == DayTimeInterval
                                                ? interval.as<int64_t>() / part.size
                                                : interval.as<int32_t>() / part.size;
                        if (interval.is_null()) return interval;
                        return Value::of(Int128{part.count ? all % part.count : all});
                      }));
  }
  return nullptr;
}

ExprPtr extract(FunctionCall& call) {
  // Each function, and the spellings of its field.
  static constexpr std::pair<const char*, Text> kFields[] = {
      {"year", " year y years yr yrs "},
      {"quarter", " quarter qtr "},
      {"month", " month mon mons months "},
      {"weekofyear", " week w weeks "},
      {"day", " day d days "},
      {"dayofweek", " dayofweek dow "},
      {"dayofyear", " doy "},
      {"hour", " hour h hours hr hrs "},
      {"minute", " minute m min mins minutes "},
      {"second", " second s sec seconds secs "}};
  call.coerce(0, String);
  const Column field = call.required_constant(0, "field");
  if (!field.is_valid(0)) return null_literal(type_of(Double));
  const std::string word = " " + in_lower_case(field.get(0).as<Text>()) + " ";
  const ExprPtr& source = call.args[1];
  for (const auto& [function, spellings] : kFields) {
    if (spellings.find(word) == Text::npos) continue;
    if (!is_interval(*source->type)) {
      return function == Text("second") ? seconds_with_fraction(call)
                                        : call.invoke(function, {source});
    }
    if (const ExprPtr part = interval_field(call, function)) return part;
  }
  if (!is_interval(*source->type) && (word == " dow_iso " || word == " dayofweek_iso ")) {
    return call.invoke("+", {call.invoke("weekday", {source}), int_literal(1)});
  }
  if (!is_interval(*source->type) && word == " yearofweek ") {
    call.coerce(1, Date);
    return call.apply(Int, scalar_kernel([](Text, int32_t days) {
                        return civil_from_days(thursday_of_week(days)).year;
                      }));
  }
  throw analysis_error("INVALID_EXTRACT_FIELD", "Cannot extract `" + call.args[0]->name +
                                                    "` from \"" + source->name + "\".");
}

}  // namespace

void register_calendar_functions(Registry& registry) {
  const auto date_field = [&](const char* names, auto logic) {
    registry.add(names, {{Date}, Int}, scalar_kernel(logic));
  };
  date_field("year", [](int32_t days) { return civil_from_days(days).year; });
  date_field("quarter", [](int32_t days) { return (civil_from_days(days).month + 2) / 3; });
  date_field("month", [](int32_t days) { return civil_from_days(days).month; });
  date_field("day dayofmonth", [](int32_t days) { return civil_from_days(days).day; });
  date_field("dayofweek", [](int32_t days) { return (weekday_of(days) + 1) % 7 + 1; });
  date_field("weekday", [](int32_t days) { return weekday_of(days); });
  date_field("dayofyear", [](int32_t days) { return day_of_year(days); });
  date_field("weekofyear", [](int32_t days) { return iso_week(days); });
  registry.add("hour", 1, time_field(&TimeOfDay::hour));
  registry.add("minute", 1, time_field(&TimeOfDay::minute));
  registry.add("second", 1, time_field(&TimeOfDay::second));
  registry.add("date_part datepart", 2, extract);
  registry.add("extract", 2, extract).named([](const FunctionCall& call) {
    return "extract(" + call.args[0]->name + " FROM " + call.args[1]->name + ")";
  });
  registry.add("dayname", {{Date}, String}, scalar_kernel([](int32_t days) {
                 return kWeekdayNames[weekday_of(days)].substr(0, 3);
               }));
  registry.add("monthname", {{Date}, String}, scalar_kernel([](int32_t days) {
                 return kMonthNames[civil_from_days(days).month - 1].substr(0, 3);
               }));

  const KernelPtr subtract = simd_kernel<wrapping_subtract<int32_t>>();
  registry.add("date_add dateadd", {{Date, Int}, Date}, simd_kernel<wrapping_add<int32_t>>())
      .named("date_add");
  registry.add("date_sub", {{Date, Int}, Date}, subtract);
  registry.add("datediff date_diff", {{Date, Date}, Int}, subtract);
  registry.add("add_months", {{Date, Int}, Date}, scalar_kernel([](int32_t days, int32_t months) {
                 return checked_narrow<int32_t>(add_months(days, months));
               }),
               fails_with(ErrorKind::Arithmetic, "DATETIME_OVERFLOW",
                          "Datetime operation overflow: add_months."));
  registry.add("last_day", {{Date}, Date}, scalar_kernel<last_day>());
  registry.add("next_day", 2, [](FunctionCall& call) {
    call.coerce({Date, String});
    return call.apply(
        Date, scalar_kernel<next_day>(), Nullable::Always, call.if_strict([](const Row& args) {
          return Error(ErrorKind::IllegalArgument, "ILLEGAL_DAY_OF_WEEK",
                       "Illegal input for day of week: " + std::string(args.get<Text>(1)) + ".");
        }));
  });
  registry.add("months_between", {2, 3}, resolve_months_between);
  registry.add("trunc", 2, truncate_date);
  registry.add("date_trunc", 2, truncate_timestamp);
  registry.add("from_utc_timestamp", 2, zone_shift(&TimeZone::to_wall_clock));
  registry.add("to_utc_timestamp", 2, zone_shift(&TimeZone::to_instant));
}

}  // namespace broadhead
