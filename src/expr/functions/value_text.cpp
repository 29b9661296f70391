#include "expr/functions/value_text.h"

#include <cmath>
#include <limits>

#include "expr/formats/variant.h"
#include "expr/functions/function_call.h"
#include "kernels/calendar.h"
#include "kernels/decimal.h"
#include "kernels/number_text.h"

namespace broadhead {
namespace {

uint64_t magnitude(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

class Printer {
 public:
  Printer(std::string& out, TextStyle style, const TimeZone& zone)
      : out_(out), style_(style), zone_(zone) {}

  void print(const Type& type, const Value& value) {
    if (value.is_null()) return put(style_ == TextStyle::Cast ? "null" : "NULL");
    switch (type.id) {
      case TypeId::Null: return;
      case TypeId::Boolean: return put(value.as<bool>() ? "true" : "false");
      case TypeId::Byte: return integer(value.as<int8_t>(), "Y");
      case TypeId::Short: return integer(value.as<int16_t>(), "S");
      case TypeId::Int: return integer(value.as<int32_t>(), "");
      case TypeId::Long: return integer(value.as<int64_t>(), "L");
      case TypeId::Float: return floating(value.as<float>(), "");
      case TypeId::Double: return floating(value.as<double>(), "D");
      case TypeId::Decimal:
        put(decimal_text({value.as<Int128>(), type.scale}));
        return put_in_sql("BD");
      case TypeId::String: return string(value.as<Text>());
      case TypeId::Binary: return binary(value.as<Text>());
      case TypeId::Date:
        put_in_sql("DATE '");
        date(value.as<int32_t>());
        return put_in_sql("'");
      case TypeId::Timestamp:
        return timestamp(zone_.to_wall_clock(value.as<int64_t>()), "TIMESTAMP '");
      case TypeId::TimestampNtz: return timestamp(value.as<int64_t>(), "TIMESTAMP_NTZ '");
      case TypeId::DayTimeInterval: return day_time(type, value.as<int64_t>());
      case TypeId::YearMonthInterval: return year_month(type, value.as<int32_t>());
      case TypeId::CalendarInterval: return calendar_interval(value.as<CalendarInterval>());
      case TypeId::Array:
      case TypeId::Map: return collection(type, value.as<Segment>());
      case TypeId::Struct: return fields(type, value.as<Segment>());
    }
  }

 private:
  bool is_sql() const { return style_ == TextStyle::Sql; }
  void put(Text text) { out_.append(text); }
  void put_in_sql(Text text) {
    if (is_sql()) put(text);
  }
  void digits(uint64_t value, int width = 1) {
    char buffer[24];
    out_.append(buffer, write_padded(value, width, buffer));
  }
  void integer(int64_t value, Text suffix = "") {
    if (value < 0) put("-");
    digits(magnitude(value));
    put_in_sql(suffix);
  }
  void fraction(uint64_t micros) {
    if (micros == 0) return;
    put(".");
    digits(micros, 6);
    out_.erase(out_.find_last_not_of('0') + 1);
  }

  // As Java does: plain from 0.001 up to ten million, and always with a decimal.
  template <class T>
  void floating(T value, Text suffix) {
    if (std::isnan(value)) return put("NaN");
    if (std::signbit(value)) put("-");
    if (std::isinf(value)) return put("Infinity");
    DecimalDigits number = shortest_digits(value);
    if (std::abs(value) == std::numeric_limits<T>::denorm_min()) {
      number = {sizeof(T) == 8 ? 49 : 14, 2, number.exponent - 1};
    }
    const int power = number.exponent + number.count - 1;
    const bool plain = power >= -3 && power < 7;
    const int decimals = plain ? -number.exponent : number.count - 1;
    if (decimals > 0) {
      digits(number.significand, decimals + 1);
      out_.insert(out_.end() - decimals, '.');
    } else {
      digits(number.significand);
      out_.append(-decimals, '0').append(".0");
    }
    if (!plain) {
      put("E");
      integer(power);
    }
    put_in_sql(suffix);
  }

  void string(Text text) {
    if (!is_sql()) return put(text);
    put("'");
    for (const char c : text) out_.append(c == '\'' || c == '\\', '\\').push_back(c);
    put("'");
  }

  void binary(Text bytes) {
    if (style_ == TextStyle::Cast) return put(bytes);
    put(is_sql() ? "X'" : "[");
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (i > 0 && !is_sql()) put(" ");
      for (const int shift : {4, 0}) out_ += "0123456789ABCDEF"[bytes[i] >> shift & 15];
    }
    put(is_sql() ? "'" : "]");
  }

  void date(int32_t days) {
    const CivilDate civil = civil_from_days(days);
    put(civil.year < 0 ? "-" : civil.year > 9999 ? "+" : "");
    digits(magnitude(civil.year), 4);
    for (const int32_t part : {civil.month, civil.day}) {
      put("-");
      digits(part, 2);
    }
  }

  void timestamp(int64_t wall_clock, Text keyword) {
    const TimeOfDay time = time_of_day(wall_clock);
    put_in_sql(keyword);
    date(days_from_micros(wall_clock));
    put(" ");
    digits(time.hour, 2);
    for (const int32_t part : {time.minute, time.second}) {
      put(":");
      digits(part, 2);
    }
    fraction(time.microsecond);
    put_in_sql("'");
  }

  void end_interval(const Type& type) {
    put("'");
    put(Text(sql_name(type)).substr(Text("INTERVAL").size()));
  }

  void day_time(const Type& type, int64_t micros) {
    put(micros < 0 ? "INTERVAL '-" : "INTERVAL '");
    uint64_t rest = magnitude(micros);
    for (int unit = type.start_unit; unit <= type.end_unit; ++unit) {
      if (unit > type.start_unit) put(unit == 1 ? " " : ":");
      digits(rest / kIntervalUnitMicros[unit], unit == 0 ? 1 : 2);
      rest %= kIntervalUnitMicros[unit];
      if (kIntervalUnitMicros[unit] == kMicrosPerSecond) fraction(rest);
    }
    end_interval(type);
  }

  void year_month(const Type& type, int32_t months) {
    put(months < 0 ? "INTERVAL '-" : "INTERVAL '");
    digits(magnitude(months) / (type.start_unit == 0 ? 12 : 1));
    if (type.start_unit != type.end_unit) {
      put("-");
      digits(magnitude(months) % 12);
    }
    end_interval(type);
  }

  void calendar_interval(CalendarInterval interval) {
    put_in_sql("INTERVAL '");
    const size_t start = out_.size();
    const std::pair<int64_t, Text> parts[] = {
        {interval.months / 12, " years "},
        {interval.months % 12, " months "},
        {interval.days, " days "},
        {interval.micros / kMicrosPerHour, " hours "},
        {interval.micros % kMicrosPerHour / kMicrosPerMinute, " minutes "}};
    for (const auto& [count, unit] : parts) {
      if (count == 0) continue;
      integer(count);
      put(unit);
    }
    const int64_t micros = interval.micros % kMicrosPerMinute;
    if (micros != 0 || out_.size() == start) {
      if (micros < 0) put("-");
      digits(magnitude(micros) / kMicrosPerSecond);
      fraction(magnitude(micros) % kMicrosPerSecond);
      put(" seconds ");
    }
    out_.pop_back();
    put_in_sql("'");
  }

  void collection(const Type& type, Segment entries) {
    const bool is_map = type.id == TypeId::Map;
    put(is_sql() ? (is_map ? "MAP(" : "ARRAY(") : (is_map ? "{" : "["));
    for (int32_t i = 0; i < entries.size; ++i) {
      if (i > 0) put(", ");
      print(*type.element(), element_of(entries, i));
      if (!is_map) continue;
      put(is_sql() ? ", " : " -> ");
      print(*type.fields[1].type, element_of(entries, i, 1));
    }
    put(is_sql() ? ")" : is_map ? "}" : "]");
  }

  void fields(const Type& type, Segment row) {
    if (is_variant(type)) return append_variant_json(out_, Variant(row), zone_);
    if (type.user_defined.find("linalg.VectorUDT") != std::string::npos) return ml_vector(row);
    put(is_sql() ? "NAMED_STRUCT(" : "{");
    for (int i = 0; i < std::ssize(type.fields); ++i) {
      if (i > 0) put(", ");
      if (is_sql()) string(type.fields[i].name);
      put_in_sql(", ");
      print(*type.fields[i].type, field_of(row, i));
    }
    put(is_sql() ? ")" : "}");
  }

  // Stored as (kind, size, indices, values), of which a dense vector has only the last.
  void ml_vector(Segment row) {
    const auto list = [&](int field, TypeId element) {
      const Value stored = field_of(row, field);
      const Segment numbers = stored.is_null() ? Segment() : stored.as<Segment>();
      put("[");
      for (int32_t i = 0; i < numbers.size; ++i) {
        if (i > 0) put(",");
        print(*type_of(element), element_of(numbers, i));
      }
      put("]");
    };
    if (field_of(row, 1).is_null()) return list(3, TypeId::Double);
    put("(");
    integer(field_of(row, 1).as<int32_t>());
    put(",");
    list(2, TypeId::Int);
    put(",");
    list(3, TypeId::Double);
    put(")");
  }

  std::string& out_;
  TextStyle style_;
  const TimeZone& zone_;
};

}  // namespace

void append_value(std::string& out, const Type& type, const Value& value, TextStyle style,
                  const TimeZone& zone) {
  Printer(out, style, zone).print(type, value);
}

std::string sql_literal(const Type& type, const Value& value, const TimeZone& zone) {
  std::string text;
  append_value(text, type, value, TextStyle::Sql, zone);
  return text;
}

Text value_text(Arena& arena, const Type& type, const Value& value, TextStyle style,
                const TimeZone& zone) {
  thread_local std::string buffer;
  buffer.clear();
  append_value(buffer, type, value, style, zone);
  return copy_text(arena, buffer);
}

std::string java_decimal_text(Decimal value) {
  const int decimals = std::ssize(decimal_text({value.unscaled, 0})) - 1 - (value.unscaled < 0);
  const int power = decimals - value.scale;
  if (power >= -6) return decimal_text(value);
  return decimal_text({value.unscaled, decimals}) + "E" + std::to_string(power);
}

ExprPtr named_literal(TypePtr type, const Value& value, const Settings& settings) {
  const bool is_bare = type->is_numeric() || type->id == TypeId::String;
  const TimeZone& zone = TimeZone::named(settings.time_zone);
  std::string name;
  if (type->id == TypeId::Decimal && !value.is_null()) {
    name = java_decimal_text({value.as<Int128>(), type->scale});
  } else {
    append_value(name, *type, value, is_bare ? TextStyle::Display : TextStyle::Sql, zone);
  }
  return with_name(literal(std::move(type), value), std::move(name));
}

ExprPtr display_text(const ExprPtr& expr, const Settings& settings) {
  KernelPtr kernel = scalar_kernel(
      [type = expr->type, zone = &TimeZone::named(settings.time_zone)](Arena& arena, Value value) {
        return value_text(arena, *type, value, TextStyle::Display, *zone);
      });
  return with_name(call(op_under("display_text", settings), type_of(TypeId::String),
                        std::move(kernel), {expr}, Nullable::Never),
                   expr->name);
}

}  // namespace broadhead
