#include "expr/functions/datetime_pattern.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/calendar.h"
#include "kernels/error.h"
#include "kernels/number_text.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

constexpr size_t kMostItemBytes = 48;

// The longest run of a letter that Spark allows; 0 if it is no pattern letter.
int longest_run(char letter) {
  constexpr Text kLetters = "yMLdDEFaHhkKmsSQqGXxZVzO", kRuns = "644234112222229444555244";
  const size_t index = kLetters.find(letter);
  return index == Text::npos ? 0 : kRuns[index] - '0';
}

Error invalid(Text pattern, const std::string& reason) {
  return {ErrorKind::Runtime, "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
          "Unrecognized datetime pattern: '" + std::string(pattern) + "'. " + reason + "."};
}

Error unsupported_field(Text pattern, const std::string& run) {
  return unsupported("`" + run + "` in the datetime pattern '" + std::string(pattern) + "'");
}

void check_field(Text pattern, const std::string& run, DatetimePattern::Use use) {
  if (Text("YWwuec").find(run[0]) != Text::npos) {
    throw Error(ErrorKind::Runtime,
                "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
                "The pattern '" + std::string(pattern) + "' has the week-based field `" + run +
                    "`, which needs \"spark.sql.legacy.timeParserPolicy\" set to \"LEGACY\". The "
                    "year is `yyyy`.");
  }
  if (std::ssize(run) > longest_run(run[0])) throw invalid(pattern, "`" + run + "` is not a field");
  const bool parses = use == DatetimePattern::Use::Parse;
  if (parses && Text("EFQq").find(run[0]) != Text::npos) {
    throw invalid(pattern, "`" + run + "` can be used only for formatting");
  }
  if (run[0] == 'O' || run == "ZZZZ" || run[0] == (parses ? 'G' : 'z'))
    throw unsupported_field(pattern, run);
}

void check_legacy_field(Text pattern, const std::string& run, DatetimePattern::Use use) {
  constexpr size_t kLongestRun = 12;
  if (Text("GyYMLwWDdFEuaHkKhmsSzZX").find(run[0]) == Text::npos ||
      run.size() > (run[0] == 'X' ? 3 : kLongestRun)) {
    throw invalid(pattern, "`" + run + "` is not a field");
  }
  if (Text(use == DatetimePattern::Use::Parse ? "GYwWFu" : "z").find(run[0]) != Text::npos) {
    throw unsupported_field(pattern, run);
  }
}

class Writer {
 public:
  Writer(char* out, int64_t instant, const TimeZone& zone)
      : out_(out),
        zone_(zone),
        offset_(zone.offset_at(instant)),
        days_(days_from_micros(wrapping_add(instant, offset_))),
        date_(civil_from_days(days_)),
        time_(time_of_day(wrapping_add(instant, offset_))) {}

  char* end() const { return out_; }

  void write(const DatetimePattern::Item& item) {
    const int count = item.count;
    switch (item.letter) {
      case 'y': return year(count);
      case 'M':
      case 'L':
        return count < 3 ? number(date_.month, count) : name(kMonthNames[date_.month - 1], count);
      case 'd': return number(date_.day, count);
      case 'D': return number(day_of_year(days_), count);
      case 'E': return name(kWeekdayNames[weekday_of(days_)], count);
      case 'F': return number((date_.day - 1) % 7 + 1, count);
      case 'a': return put(time_.hour < 12 ? "AM" : "PM");
      case 'H': return number(time_.hour, count);
      case 'k': return number((time_.hour + 23) % 24 + 1, count);
      case 'K': return number(time_.hour % 12, count);
      case 'h': return number((time_.hour + 11) % 12 + 1, count);
      case 'm': return number(time_.minute, count);
      case 's': return number(time_.second, count);
      case 'S':
        write_padded(time_.microsecond * uint64_t{1000}, 9, out_);
        out_ += count;
        return;
      case 'Q':
      case 'q': return quarter(count);
      case 'G':
        if (count < 4) return put(date_.year > 0 ? "AD" : "BC");
        return put(date_.year > 0 ? "Anno Domini" : "Before Christ");
      case 'V': return put(zone_.name());
      case 'X': return offset_ == 0 ? put("Z") : offset(count);
      case 'x': return offset(count);
      case 'Z': return count == 5 && offset_ == 0 ? put("Z") : offset(count == 5 ? 5 : 2);
      default: return put(item.literal);
    }
  }

  // Weeks start on Sunday, and the first is the one with the first day.
  void write_legacy(const DatetimePattern::Item& item) {
    const int count = item.count;
    const int32_t to_saturday = 6 - (weekday_of(days_) + 1) % 7;
    switch (item.letter) {
      case 'Y': {
        const int32_t year = civil_from_days(days_ + to_saturday).year;
        return number(std::abs(count == 2 ? year % 100 : year), count);
      }
      case 'y': return number(std::abs(count == 2 ? date_.year % 100 : date_.year), count);
      case 'w': return number((day_of_year(days_ + to_saturday) + 6) / 7, count);
      case 'W': return number((date_.day + to_saturday + 6) / 7, count);
      case 'F': return number((date_.day + 6) / 7, count);
      case 'u': return number(weekday_of(days_) + 1, count);
      case 'S': return number(time_.microsecond / 1000, count);
      case 'G':
      case 'Z': return write({item.letter, 1});
      default: return write(item);
    }
  }

 private:
  void put(Text text) { out_ = std::ranges::copy(text, out_).out; }
  void number(int64_t value, int width) { out_ = write_padded(value, width, out_); }
  void name(Text full, int count) { put(count >= 4 ? full : full.substr(0, 3)); }

  void year(int count) {
    const int32_t size = std::abs(date_.year);
    if (count == 2) return number(size % 100, 2);
    constexpr int32_t kLimits[] = {10'000, 100'000, 1'000'000};
    put(date_.year < 0 ? "-" : count >= 4 && size >= kLimits[count - 4] ? "+" : "");
    number(size, count);
  }

  void quarter(int count) {
    constexpr Text kNames[] = {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
    const int32_t index = (date_.month - 1) / 3;
    if (count == 4) return put(kNames[index]);
    if (count == 3) put("Q");
    number(index + 1, count == 2 ? 2 : 1);
  }

  // +01, +0100, +01:00, and the last two again with any seconds.
  void offset(int style) {
    const TimeOfDay size = time_of_day(std::abs(offset_));
    const auto part = [&](int32_t value) {
      if (style == 3 || style == 5) put(":");
      number(value, 2);
    };
    put(offset_ < 0 ? "-" : "+");
    number(size.hour, 2);
    if (style > 1 || size.minute != 0) part(size.minute);
    if (style > 3 && size.second != 0) part(size.second);
  }

  char* out_;
  const TimeZone& zone_;
  int64_t offset_;
  int32_t days_;
  CivilDate date_;
  TimeOfDay time_;
};

}  // namespace

DatetimePattern::DatetimePattern(Text pattern, Use use, bool is_legacy) : is_legacy_(is_legacy) {
  const auto add_literal = [&](char character) {
    if (items_.empty() || items_.back().letter != 0) items_.emplace_back();
    items_.back().literal += character;
  };
  bool quoted = false;
  int depth = 0;
  for (Text rest = pattern; !rest.empty();) {
    const char first = rest[0];
    size_t taken = 1;
    if (rest.starts_with("''")) {
      add_literal('\'');
      taken = 2;
    } else if (first == '\'') {
      quoted = !quoted;
    } else if (!quoted && !is_legacy && (first == '[' || first == ']')) {
      depth += first == '[' ? 1 : -1;
      if (depth < 0 || depth > 64)
        throw invalid(pattern, "Its brackets do not match, or nest too deep");
      items_.push_back({first});
    } else if (!quoted && ascii_lower(first) != ascii_upper(first)) {
      taken = std::min(rest.find_first_not_of(first), rest.size());
      const std::string run(rest.substr(0, taken));
      (is_legacy ? check_legacy_field : check_field)(pattern, run, use);
      items_.push_back({first, static_cast<int>(taken)});
    } else {
      add_literal(first);
    }
    rest.remove_prefix(taken);
  }
  if (quoted) throw invalid(pattern, "A quote is not closed");
  most_bytes_ = pattern.size() + items_.size() * kMostItemBytes;
}

Text DatetimePattern::format(Arena& arena, int64_t instant, const TimeZone& zone) const {
  char* const start = arena.reserve<char>(most_bytes_ + items_.size() * zone.name().size());
  Writer writer(start, instant, zone);
  for (const Item& item : items_) is_legacy_ ? writer.write_legacy(item) : writer.write(item);
  return commit_text(arena, start, writer.end());
}

}  // namespace broadhead
