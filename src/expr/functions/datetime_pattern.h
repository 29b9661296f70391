#pragma once

#include <string>
#include <vector>

#include "kernels/scalar_kernel.h"
#include "kernels/time_zone.h"

namespace broadhead {

inline constexpr Text kMonthNames[] = {"January",   "February", "March",    "April",
                                       "May",       "June",     "July",     "August",
                                       "September", "October",  "November", "December"};
inline constexpr Text kWeekdayNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                         "Friday", "Saturday", "Sunday"};

// One of Spark's patterns for dates and times, such as `yyyy-MM-dd'T'HH:mm[:ss]`.
class DatetimePattern {
 public:
  enum class Use { Format, Parse };

  // A run of one pattern letter, a bracket, or literal text.
  struct Item {
    char letter = 0;  // 0 for literal text
    int count = 0;
    std::string literal{};
  };

  // Throws if the pattern is malformed. A legacy one is that of Java's SimpleDateFormat.
  DatetimePattern(Text pattern, Use use, bool is_legacy);

  Text format(Arena& arena, int64_t instant, const TimeZone& zone) const;
  // A zone in the text replaces `zone`. With `zone` null the result is on the wall clock.
  Checked<int64_t> parse(Text text, const TimeZone* zone) const;

 private:
  bool is_legacy_;
  std::vector<Item> items_;
  size_t most_bytes_ = 0;  // that `format` writes, a zone's name aside
};

}  // namespace broadhead
