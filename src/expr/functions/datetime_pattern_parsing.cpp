#include <algorithm>
#include <chrono>
#include <span>

#include "expr/functions/datetime_pattern.h"
#include "expr/functions/text_scanner.h"
#include "kernels/calendar.h"

namespace broadhead {
namespace {

using Item = DatetimePattern::Item;

// What has been read so far. Fields that the pattern lacks keep these values.
struct Fields {
  TextScanner scanner;
  CivilDate date{1970, 1, 1};
  TimeOfDay time{};
  int32_t day_of_year = 0;
  std::optional<bool> is_afternoon{};
  bool has_hour = false;  // on the 24-hour clock
  const TimeZone* zone = nullptr;
  std::optional<int32_t> weekday{};
};

bool is_number(const Item& item) {
  return Text("ydDHhkKmsS").find(item.letter) != Text::npos ||
         ((item.letter == 'M' || item.letter == 'L') && item.count < 3);
}

// A field of varying width leaves digits for the fields of fixed width right after it.
int available_digits(const TextScanner& scanner, std::span<const Item> following) {
  auto digits = std::ranges::find_if_not(scanner.rest, is_ascii_digit) - scanner.rest.begin();
  for (const Item& item : following) {
    if (!is_number(item) || item.count == 1 || (item.letter == 'y' && item.count > 2)) break;
    digits -= item.count;
  }
  return static_cast<int>(std::min<int64_t>(digits, 9));
}

bool read_month_name(Fields& fields, int count) {
  for (int32_t month = 1; month <= 12; ++month) {
    if (fields.scanner.skip_ignoring_case(kMonthNames[month - 1].substr(0, count == 3 ? 3 : 9))) {
      fields.date.month = month;
      return true;
    }
  }
  return false;
}

// To Java, an abbreviation means its region, in whichever season. To its legacy parser, an offset.
struct Abbreviation {
  Text name, region, offset;
};
constexpr Abbreviation kAbbreviations[] = {
    {"EST", "America/New_York", "-05:00"},     {"EDT", "America/New_York", "-04:00"},
    {"CST", "America/Chicago", "-06:00"},      {"CDT", "America/Chicago", "-05:00"},
    {"MST", "America/Denver", "-07:00"},       {"MDT", "America/Denver", "-06:00"},
    {"PST", "America/Los_Angeles", "-08:00"},  {"PDT", "America/Los_Angeles", "-07:00"},
    {"AKST", "America/Juneau", "-09:00"},      {"AKDT", "America/Juneau", "-08:00"},
    {"AST", "America/Halifax", "-04:00"},      {"ADT", "America/Halifax", "-03:00"},
    {"NST", "America/St_Johns", "-03:30"},     {"NDT", "America/St_Johns", "-02:30"},
    {"BRT", "America/Sao_Paulo", "-03:00"},    {"WET", "Atlantic/Canary", "+00:00"},
    {"WEST", "Atlantic/Canary", "+01:00"},     {"CET", "Europe/Paris", "+01:00"},
    {"CEST", "Europe/Paris", "+02:00"},        {"EET", "Europe/Bucharest", "+02:00"},
    {"EEST", "Europe/Bucharest", "+03:00"},    {"MSK", "Europe/Moscow", "+03:00"},
    {"SAST", "Africa/Johannesburg", "+02:00"}, {"PKT", "Asia/Karachi", "+05:00"},
    {"WIB", "Asia/Jakarta", "+07:00"},         {"HKT", "Asia/Hong_Kong", "+08:00"},
    {"SGT", "Asia/Singapore", "+08:00"},       {"KST", "Asia/Seoul", "+09:00"},
    {"AWST", "Australia/Perth", "+08:00"},     {"AEST", "Australia/Sydney", "+10:00"},
    {"AEDT", "Australia/Sydney", "+11:00"},    {"NZST", "Pacific/Auckland", "+12:00"},
    {"NZDT", "Pacific/Auckland", "+13:00"},
};

bool read_zone(Fields& fields, const Item& item, bool is_legacy = false) {
  Text& rest = fields.scanner.rest;
  size_t size = 1;
  if (item.letter == 'V' || item.letter == 'z') {
    size = std::min(rest.find_first_of(" ,;)]"), rest.size());
  } else if (rest.starts_with('+') || rest.starts_with('-')) {
    const bool has_colon = item.count == 5 || (item.count == 3 && item.letter != 'Z');
    const bool has_minutes =
        item.count > 1 || item.letter == 'Z' || (rest.size() > 3 && is_ascii_digit(rest[3]));
    size = has_colon ? 6 : has_minutes ? 5 : 3;
    if (rest.size() < size || (size > 3 && (rest[3] == ':') != has_colon)) return false;
  } else if (item.letter == 'x' || (item.letter == 'Z' && item.count < 5) || rest.empty()) {
    return false;
  }
  Text name = rest.substr(0, size);
  const auto known = std::ranges::find(kAbbreviations, name, &Abbreviation::name);
  if (item.letter == 'z' && known != std::end(kAbbreviations))
    name = is_legacy ? known->offset : known->region;
  fields.zone = TimeZone::find(name);
  rest.remove_prefix(size);
  return fields.zone != nullptr;
}

bool read_item(Fields& fields, const Item& item, std::span<const Item> following) {
  TextScanner& scanner = fields.scanner;
  const auto number = [&](int32_t& value, int32_t least, int32_t most) {
    const bool is_fixed = item.count > 1 && !(item.letter == 'D' && item.count == 2);
    const int digits = is_fixed ? item.count : available_digits(scanner, following);
    return scanner.number(item.count, digits, value) && value >= least && value <= most;
  };
  int32_t& hour = fields.time.hour;
  switch (item.letter) {
    case 0: return scanner.skip_ignoring_case(item.literal);
    case 'y': {
      const int sign = item.count != 2 && scanner.skip('-') ? -1 : 1;
      if (!number(fields.date.year, 0, 999'999)) return false;
      fields.date.year = fields.date.year * sign + (item.count == 2 ? 2000 : 0);
      return true;
    }
    case 'M':
    case 'L':
      return item.count < 3 ? number(fields.date.month, 1, 12)
                            : read_month_name(fields, item.count);
    case 'd': return number(fields.date.day, 1, 31);
    case 'D': return number(fields.day_of_year, 1, 366);
    case 'a':
      fields.is_afternoon = scanner.skip_ignoring_case("PM");
      return *fields.is_afternoon || scanner.skip_ignoring_case("AM");
    case 'H': return fields.has_hour = number(hour, 0, 23);
    case 'k': return fields.has_hour = number(hour, 1, 24);
    case 'K': return number(hour, 0, 11);
    case 'h': return number(hour, 1, 12);
    case 'm': return number(fields.time.minute, 0, 59);
    case 's': return number(fields.time.second, 0, 59);
    case 'S':
      if (!scanner.at_digit()) return false;
      fields.time.microsecond = scanner.fraction(item.count);
      return true;
    default: return read_zone(fields, item);
  }
}

// Consumes `items` through the bracket that ends their section, whether or not the text matches.
bool read_section(Fields& fields, std::span<const Item>& items) {
  bool matches = true;
  while (!items.empty()) {
    const Item& item = items.front();
    items = items.subspan(1);
    if (item.letter == ']') break;
    if (item.letter != '[') {
      matches = matches && read_item(fields, item, items);
    } else if (Fields attempt = fields; read_section(attempt, items)) {
      fields = attempt;
    }
  }
  return matches;
}

// Its position, whether it is written in full or in three letters.
std::optional<int32_t> read_name(TextScanner& scanner, std::span<const Text> names) {
  for (int32_t i = 0; i < std::ssize(names); ++i) {
    if (scanner.skip_ignoring_case(names[i]) || scanner.skip_ignoring_case(names[i].substr(0, 3)))
      return i;
  }
  return std::nullopt;
}

// The year with these last digits that is at most 80 years ago.
int32_t nearby_year(int32_t two_digits) {
  using namespace std::chrono;
  const auto today = floor<days>(system_clock::now()).time_since_epoch().count();
  const int32_t earliest = civil_from_days(today).year - 80;
  return earliest + static_cast<int32_t>(floor_modulo(two_digits - earliest, 100));
}

// A number has any width, unless another follows at once.
bool read_legacy_item(Fields& fields, const Item& item, std::span<const Item> following) {
  Text& rest = fields.scanner.rest;
  if (item.letter == 0) {
    if (!rest.starts_with(item.literal)) return false;
    rest.remove_prefix(item.literal.size());
    return true;
  }
  if (item.letter == 'E')
    return (fields.weekday = read_name(fields.scanner, kWeekdayNames)).has_value();
  if (!is_number(item) && (item.letter == 'M' || item.letter == 'L')) {
    return (fields.date.month = read_name(fields.scanner, kMonthNames).value_or(-1) + 1) > 0;
  }
  if (item.letter == 'Z' || item.letter == 'z') {
    return read_zone(fields, {rest.starts_with('+') || rest.starts_with('-') ? 'Z' : 'z', 1}, true);
  }
  if (!is_number(item)) return read_item(fields, item, {});

  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  int digits = available_digits(fields.scanner, {});
  if (!following.empty() && is_number(following[0])) digits = std::min(digits, item.count);
  if (digits == 0) return false;
  if (item.letter == 'S') {
    int32_t millis;
    fields.scanner.number(digits, digits, millis);
    fields.time.microsecond = millis % 1000 * 1000;
    return millis < 1000;
  }
  const Text after = rest.substr(digits);
  rest = rest.substr(0, digits);
  const bool matches = read_item(fields, {item.letter, 1}, {});
  rest = after;
  if (item.letter != 'y') return matches;
  if (item.count <= 2 && digits == 2) fields.date.year = nearby_year(fields.date.year);
  return matches && fields.date.year > 0;
}

// What follows the last field is ignored.
bool read_legacy(Fields& fields, std::span<const Item> items) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (!read_legacy_item(fields, items[i], items.subspan(i + 1))) return false;
  }
  return true;
}

}  // namespace

Checked<int64_t> DatetimePattern::parse(Text text, const TimeZone* zone) const {
  Fields fields{{text}};
  std::span<const Item> items = items_;
  const bool matches = is_legacy_ ? read_legacy(fields, items)
                                  : read_section(fields, items) && fields.scanner.rest.empty();
  if (!matches || !is_valid_date(fields.date) ||
      fields.day_of_year > 365 + is_leap_year(fields.date.year)) {
    return Outcome::Fail;
  }
  int32_t& hour = fields.time.hour;
  hour = fields.has_hour ? hour % 24 : hour % 12 + (fields.is_afternoon == true ? 12 : 0);
  if (fields.is_afternoon == (hour < 12)) return Outcome::Fail;
  const int64_t days = fields.day_of_year == 0
                           ? days_from_civil(fields.date)
                           : days_from_civil({fields.date.year, 1, 1}) + fields.day_of_year - 1;
  if (fields.weekday && *fields.weekday != weekday_of(days)) return Outcome::Fail;
  const Checked<int64_t> wall_clock = micros_from_days(days, micros_of(fields.time));
  if (!zone || !wall_clock.ok()) return wall_clock;
  return (fields.zone ? fields.zone : zone)->to_instant(wall_clock.value);
}

}  // namespace broadhead
