#include "expr/functions/flat_cast.h"

#include <cmath>

#include "expr/functions/coercion.h"
#include "expr/functions/number_dispatch.h"
#include "expr/functions/text_parsing.h"
#include "expr/functions/time_arithmetic.h"
#include "expr/functions/value_text.h"
#include "kernels/calendar.h"
#include "kernels/number_text.h"

namespace broadhead {
namespace {

template <class T>
Checked<T> narrow(Checked<int64_t> value) {
  return value.ok() ? checked_narrow<T>(value.value) : Outcome::Fail;
}

KernelPtr to_string(const TypePtr& from, const TimeZone& zone) {
  if (from->id == TypeId::Binary) return identity_kernel();
  if (from->is_integer()) {
    return for_integer(from->id, []<class T>(T) {
      return scalar_kernel([](Arena& arena, T x) { return integer_text(arena, x); });
    });
  }
  return scalar_kernel([from, &zone](Arena& arena, Value value) -> Checked<Text> {
    if (value.is_null()) return Outcome::Null;
    return value_text(arena, *from, value, TextStyle::Cast, zone);
  });
}

KernelPtr from_string(const TypePtr& to, CastMode mode, const TimeZone& zone) {
  if (to->is_integer()) {
    return for_integer(to->id, [=]<class T>(T) {
      return scalar_kernel(
          [mode](Text text) { return narrow<T>(text_to_long(text, mode == CastMode::Legacy)); });
    });
  }
  switch (to->id) {
    case TypeId::Boolean: return scalar_kernel<text_to_boolean>();
    case TypeId::Float: return scalar_kernel<text_to_floating<float>>();
    case TypeId::Double: return scalar_kernel<text_to_floating<double>>();
    case TypeId::Decimal:
      return scalar_kernel([shape = decimal_shape(*to)](Text text) {
        const Checked<Int128> number = parse_decimal(trim_blanks(text), shape);
        return Checked<Int128>(number.value, number.ok());
      });
    case TypeId::Binary: return identity_kernel();
    case TypeId::Date: return scalar_kernel<text_to_date>();
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
      return scalar_kernel([in = to->id == TypeId::Timestamp ? &zone : nullptr](Text text) {
        return text_to_timestamp(text, in);
      });
    case TypeId::DayTimeInterval:
    case TypeId::YearMonthInterval:
      return for_integer(storage_of(to->id), [&]<class T>(T) {
        return scalar_kernel([to](Text text) { return narrow<T>(text_to_interval(text, *to)); });
      });
    case TypeId::CalendarInterval:
      return scalar_kernel([](Text text) -> Checked<CalendarInterval> {
        if (const auto interval = parse_calendar_interval(text)) return *interval;
        return Outcome::Null;
      });
    default: return nullptr;
  }
}

KernelPtr between_datetimes(TypeId from, TypeId to, const TimeZone& session_zone) {
  const bool has_instant = from == TypeId::Timestamp || to == TypeId::Timestamp;
  const TimeZone& zone = has_instant ? session_zone : TimeZone::utc();
  if (from == TypeId::Date) {
    return scalar_kernel([&zone](int32_t days) {
      const Checked<int64_t> midnight = micros_from_days(days);
      return Checked<int64_t>(zone.to_instant(midnight.value), midnight.ok());
    });
  }
  if (to == TypeId::Date) {
    return scalar_kernel([&zone](int64_t t) { return days_from_micros(zone.to_wall_clock(t)); });
  }
  if (to == TypeId::Timestamp)
    return scalar_kernel([&zone](int64_t t) { return zone.to_instant(t); });
  return scalar_kernel([&zone](int64_t t) { return zone.to_wall_clock(t); });
}

// What the number 1 stands for, in the type's slots.
int64_t unit_of(const Type& type) {
  if (type.id == TypeId::YearMonthInterval) return type.end_unit == 0 ? 12 : 1;
  return type.id == TypeId::Timestamp ? kMicrosPerSecond : kIntervalUnitMicros[type.end_unit];
}

int64_t read_integer(const Value& value, int width) {
  switch (width) {
    case 1: return value.as<int8_t>();
    case 2: return value.as<int16_t>();
    case 4: return value.as<int32_t>();
    default: return value.as<int64_t>();
  }
}

// These casts are rare, so one kernel serves integers of every width.
template <class Logic>
KernelPtr integer_to_integer(const Type& from, const Type& to, Logic logic) {
  return for_integer(storage_of(to.id), [&]<class T>(T) {
    return scalar_kernel([logic, width = from.slot_width()](Value value) -> Checked<T> {
      if (value.is_null()) return Outcome::Null;
      return checked_narrow<T>(logic(read_integer(value, width)));
    });
  });
}

struct Ratio {
  int64_t divisor, multiplier;
  bool floors = false;

  Int128 operator()(int64_t x) const {
    return Int128{floors ? floor_divide(x, divisor) : x / divisor} * multiplier;
  }
};

// From a timestamp or an interval.
KernelPtr time_to_number(const Type& from, const Type& to) {
  const int64_t unit = unit_of(from);
  const bool is_timestamp = from.id == TypeId::Timestamp;
  if (to.is_integer()) return integer_to_integer(from, to, Ratio{unit, 1, is_timestamp});
  if (to.id == TypeId::Decimal) {
    return scalar_kernel([unit, shape = decimal_shape(to),
                          width = from.slot_width()](Value value) -> Checked<Int128> {
      if (value.is_null()) return Outcome::Null;
      return divide_decimals({read_integer(value, width), 0}, {unit, 0}, shape);
    });
  }
  if (!is_timestamp) return nullptr;
  return for_floating(to.id, []<class T>(T) {
    return scalar_kernel([](int64_t t) { return static_cast<T>(static_cast<double>(t) / 1e6); });
  });
}

KernelPtr number_to_time(const Type& from, const Type& to) {
  const int64_t unit = unit_of(to);
  const bool is_timestamp = to.id == TypeId::Timestamp;
  if (from.is_integer()) return integer_to_integer(from, to, Ratio{1, unit});
  if (from.id == TypeId::Decimal) {
    return for_integer(storage_of(to.id), [&]<class T>(T) {
      return scalar_kernel([unit, is_timestamp, scale = from.scale](Int128 x) -> Checked<T> {
        const bool has_micros = unit == kMicrosPerSecond;
        const Checked<Int128> count = rescale({x, scale}, {20, has_micros ? 6 : 0},
                                              is_timestamp ? Rounding::Down : Rounding::HalfUp);
        if (!count.ok()) return Outcome::Fail;
        return checked_narrow<T>(count.value * (has_micros ? 1 : unit));
      });
    });
  }
  if (!is_timestamp) return nullptr;
  return for_floating(from.id, []<class T>(T) {
    return scalar_kernel([](T seconds) -> Checked<int64_t> {
      const double micros = seconds * 1e6;
      if (!(std::abs(micros) < 0x1p63)) return Outcome::Fail;
      return static_cast<int64_t>(micros);
    });
  });
}

KernelPtr legacy_only_cast(const Type& from, const Type& to) {
  if (from.id == TypeId::Date && (to.is_numeric() || to.id == TypeId::Boolean)) {
    return scalar_kernel([](Value) { return Value(); });
  }
  if (from.id == TypeId::Timestamp && to.id == TypeId::Boolean) {
    return scalar_kernel([](int64_t micros) { return micros != 0; });
  }
  if (from.id == TypeId::Boolean && to.id == TypeId::Timestamp) {
    return scalar_kernel([](bool flag) { return int64_t{flag}; });
  }
  if (!from.is_integer() || to.id != TypeId::Binary) return nullptr;
  return scalar_kernel([width = from.slot_width()](Arena& arena, Value value) -> Checked<Text> {
    if (value.is_null()) return Outcome::Null;
    const int64_t number = read_integer(value, width);
    char* const bytes = arena.allocate<char>(width);
    for (int i = 0; i < width; ++i) bytes[i] = static_cast<char>(number >> 8 * (width - 1 - i));
    return Text(bytes, width);
  });
}

}  // namespace

KernelPtr identity_kernel() {
  return scalar_kernel([](Value value) { return value; });
}

Conversion flat_cast(const TypePtr& from, const TypePtr& to, CastMode mode,
                     const Settings& settings) {
  const auto is_number = [](const Type& t) { return t.is_numeric() || t.id == TypeId::Boolean; };
  const auto is_time = [](const Type& t) {
    return t.id == TypeId::Timestamp || is_ansi_interval(t);
  };
  if (from->id == TypeId::Null) return {scalar_kernel([](Value) { return Value(); })};
  if (is_number(*from) && is_number(*to)) return number_cast(*from, *to, mode);

  const TimeZone& zone = TimeZone::named(settings.time_zone);
  const bool has_instant = from->id == TypeId::Timestamp || to->id == TypeId::Timestamp;
  if (from->id == TypeId::Decimal && to->id == TypeId::String && mode == CastMode::Legacy) {
    return {.kernel = scalar_kernel([scale = from->scale](Arena& arena, Int128 x) {
              return copy_text(arena, java_decimal_text({x, scale}));
            }),
            .reads_settings = true};
  }
  if (to->id == TypeId::String)
    return {to_string(from, zone), false, has_instant || from->is_nested()};
  if (from->id == TypeId::String) {
    return {from_string(to, mode, zone), to->id != TypeId::Binary, has_instant};
  }
  if (is_datetime(*from) && is_datetime(*to)) {
    return {between_datetimes(from->id, to->id, zone), from->id == TypeId::Date, has_instant};
  }
  if (is_ansi_interval(*from) && from->id == to->id) {
    const int64_t unit = unit_of(*to) == kMicrosPerSecond ? 1 : unit_of(*to);
    return {integer_to_integer(*from, *to, Ratio{unit, unit})};
  }
  if (is_time(*from) && to->is_numeric()) {
    return {time_to_number(*from, *to), to->id != TypeId::Long && !to->is_floating()};
  }
  if (from->is_numeric() && is_time(*to)) return {number_to_time(*from, *to), true};
  if (mode != CastMode::Legacy) return {};
  return {legacy_only_cast(*from, *to), from->id == TypeId::Date};
}

}  // namespace broadhead
