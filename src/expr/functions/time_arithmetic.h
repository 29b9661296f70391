#pragma once

#include "expr/functions/function_call.h"
#include "kernels/scalar_kernel.h"

namespace broadhead {

// The `op` of a call of `window`. Its argument is the array of the windows that hold the time.
constexpr std::string_view kTimeWindow = "time window";
// That of `session_window`. Its argument is the session that the row would have if it were alone.
constexpr std::string_view kSessionWindow = "session window";

// From text such as `1 hour 30 minutes`.
std::optional<CalendarInterval> parse_calendar_interval(Text text);

ErrorMaker datetime_overflow(const FunctionCall& call);
// Months and days move the wall clock, and the rest moves the instant.
Checked<int64_t> shift_time(const TimeZone& zone, int64_t time, int32_t months, int64_t days,
                            int64_t micros);

// The operators over dates, timestamps and intervals. Each gives null for other operands.
ExprPtr add_times(FunctionCall& call);
ExprPtr subtract_times(FunctionCall& call);
ExprPtr multiply_interval(FunctionCall& call);
ExprPtr divide_interval(FunctionCall& call);

}  // namespace broadhead
