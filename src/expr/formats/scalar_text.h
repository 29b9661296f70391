#pragma once

#include "expr/formats/options.h"
#include "expr/functions/datetime_pattern.h"
#include "kernels/task.h"

namespace broadhead {

// Dates, times, decimals and intervals as both CSV and JSON spell them, under the same options.
class ScalarText {
 public:
  ScalarText(const FileOptions& options, DatetimePattern::Use use, const Settings& settings);

  // Null if the text is malformed, or if the type is none of the above.
  Value parse(const Type& type, Text text) const;
  // For inference: a date counts only if it is spelled exactly so.
  bool is_date(Text text) const;
  // Of a value of any type that is not null. `scratch` owns the result.
  Text format(Arena& scratch, const Type& type, const Value& value) const;

 private:
  struct Spelling {
    Spelling(const std::optional<std::string>& given, Text otherwise, DatetimePattern::Use use,
             bool is_legacy);

    DatetimePattern pattern;
    bool is_given;  // if not, whatever a cast accepts is read
  };

  const TimeZone& zone_;
  Spelling date_, timestamp_, timestamp_ntz_;
};

}  // namespace broadhead
