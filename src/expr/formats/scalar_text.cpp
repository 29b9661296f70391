#include "expr/formats/scalar_text.h"

#include "expr/functions/text_parsing.h"
#include "expr/functions/value_text.h"
#include "kernels/calendar.h"

namespace broadhead {
namespace {

template <class T>
Value or_null(const Checked<T>& checked) {
  return checked.ok() ? Value::of(checked.value) : Value();
}

Value decimal_with_commas(const Type& type, Text text) {
  const DecimalShape shape{type.precision, type.scale};
  if (text.find(',') == Text::npos) return or_null(parse_decimal(text, shape));
  std::string digits(text);
  std::erase(digits, ',');
  return or_null(parse_decimal(digits, shape));
}

}  // namespace

ScalarText::Spelling::Spelling(const std::optional<std::string>& given, Text otherwise,
                               DatetimePattern::Use use, bool is_legacy)
    : pattern(given ? *given : otherwise, use, given && is_legacy), is_given(given.has_value()) {}

ScalarText::ScalarText(const FileOptions& options, DatetimePattern::Use use,
                       const Settings& settings)
    : zone_(TimeZone::named(find_option(options, "timeZone").value_or(settings.time_zone))),
      date_(find_option(options, "dateFormat"), "yyyy-MM-dd", use, settings.legacy_time_patterns),
      timestamp_(find_option(options, "timestampFormat"), "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", use,
                 settings.legacy_time_patterns),
      timestamp_ntz_(find_option(options, "timestampNTZFormat"), "yyyy-MM-dd'T'HH:mm:ss.SSS", use,
                     false) {
  require_option(options, "locale", "en-US");
  require_option(options, "enableDateTimeParsingFallback", "false");
}

Value ScalarText::parse(const Type& type, Text text) const {
  switch (type.id) {
    case TypeId::Decimal: return decimal_with_commas(type, text);
    case TypeId::Date: {
      if (!date_.is_given) return or_null(text_to_date(text));
      const Checked<int64_t> micros = date_.pattern.parse(text, nullptr);
      return micros.ok() ? Value::of(days_from_micros(micros.value)) : Value();
    }
    case TypeId::Timestamp:
      return or_null(timestamp_.is_given ? timestamp_.pattern.parse(text, &zone_)
                                         : text_to_timestamp(text, &zone_));
    case TypeId::TimestampNtz:
      return or_null(timestamp_ntz_.is_given ? timestamp_ntz_.pattern.parse(text, nullptr)
                                             : text_to_timestamp(text, nullptr));
    case TypeId::DayTimeInterval: return or_null(text_to_interval(text, type));
    case TypeId::YearMonthInterval: {
      const Checked<int64_t> months = text_to_interval(text, type);
      return months.ok() ? or_null(checked_narrow<int32_t>(months.value)) : Value();
    }
    default: return {};
  }
}

bool ScalarText::is_date(Text text) const { return date_.pattern.parse(text, nullptr).ok(); }

Text ScalarText::format(Arena& scratch, const Type& type, const Value& value) const {
  switch (type.id) {
    case TypeId::Decimal:
      return copy_text(scratch, java_decimal_text({value.as<Int128>(), type.scale}));
    case TypeId::Date: {
      if (!date_.is_given) break;
      const int64_t midnight = micros_from_days(value.as<int32_t>()).value;
      return date_.pattern.format(scratch, midnight, TimeZone::utc());
    }
    case TypeId::Timestamp: return timestamp_.pattern.format(scratch, value.as<int64_t>(), zone_);
    case TypeId::TimestampNtz:
      return timestamp_ntz_.pattern.format(scratch, value.as<int64_t>(), TimeZone::utc());
    default: break;
  }
  return value_text(scratch, type, value, TextStyle::Display, zone_);
}

}  // namespace broadhead
