// Dates and timestamps to and from text, by pattern.

#include "expr/functions/coercion.h"
#include "expr/functions/compiled_argument.h"
#include "expr/functions/datetime_pattern.h"
#include "expr/functions/registry.h"

namespace broadhead {
namespace {

using enum TypeId;

constexpr const char* kDefaultPattern = "yyyy-MM-dd HH:mm:ss";

CompiledArgument<DatetimePattern> pattern_of(const FunctionCall& call, DatetimePattern::Use use) {
  const bool is_legacy = call.settings.legacy_time_patterns && call.name != "to_timestamp_ntz";
  return {call, 1, [=](Text pattern) { return DatetimePattern(pattern, use, is_legacy); }};
}

ExprPtr date_format(FunctionCall& call) {
  call.coerce_to_timestamp(0);
  call.coerce(1, String);
  return call.apply(String,
                    scalar_kernel([pattern = pattern_of(call, DatetimePattern::Use::Format),
                                   &zone = call.zone_of(0)](Arena& arena, int64_t time, Text text) {
                      return pattern(text).format(arena, time, zone);
                    }));
}

// The first argument as a `type`, which is one of the two timestamps. The pattern is only for text.
ExprPtr parse_timestamp(FunctionCall call, TypeId type) {
  call.coerce(1, String);
  if (is_datetime(call.type(0))) {
    call.cast_to(0, type_of(type));
    return call.args[0];
  }
  call.coerce(0, String);
  const std::string advice = call.name == "to_date" ? "try_to_date" : "try_to_timestamp";
  return call.apply(
      type,
      scalar_kernel([pattern = pattern_of(call, DatetimePattern::Use::Parse),
                     zone = type == Timestamp ? &call.zone() : nullptr](Text text, Text format) {
        return pattern(format).parse(text, zone);
      }),
      call.nullable_unless_strict(), call.if_strict([advice](const Row& args) {
        return Error(ErrorKind::DateTime, "CANNOT_PARSE_TIMESTAMP",
                     "Text '" + std::string(args.get<Text>(0)) +
                         "' could not be parsed with the pattern '" +
                         std::string(args.get<Text>(1)) + "'. Use `" + advice +
                         "` to tolerate invalid input string and return NULL instead.");
      }));
}

Resolver convert_to(TypeId type) {
  return [type](FunctionCall& call) {
    if (call.size() == 1 && type == Date && !is_datetime(call.type(0))) call.coerce(0, String);
    const ExprPtr source =
        call.size() == 1 ? call.args[0] : parse_timestamp(call, type == Date ? Timestamp : type);
    const CastMode mode = call.is_try() ? CastMode::Try : session_cast_mode(call.settings);
    return cast(source, type_of(type), mode, call.settings);
  };
}

ExprPtr unix_timestamp(FunctionCall& call) {
  if (call.size() == 0) call.args.push_back(call.invoke("current_timestamp", {}));
  call.default_to(1, kDefaultPattern);
  const TypeId type = call.is(0, TimestampNtz) ? TimestampNtz : Timestamp;
  FunctionCall seconds{"unix_timestamp", {parse_timestamp(call, type)}, call.settings};
  return seconds.apply(Long, scalar_kernel([](int64_t micros) { return micros / 1'000'000; }),
                       call.nullable_unless_strict());
}

ExprPtr from_unixtime(FunctionCall& call) {
  call.default_to(1, kDefaultPattern);
  call.coerce({Long, String});
  const ExprPtr time = call.invoke("timestamp_seconds", {call.args[0]});
  return with_nullable(call.invoke("date_format", {time, call.args[1]}), true);
}

}  // namespace

void register_datetime_text(Registry& registry) {
  registry.add("date_format", 2, date_format);
  registry.add("to_date try_to_date", {1, 2}, convert_to(Date));
  registry.add("to_timestamp to_timestamp_ltz try_to_timestamp", {1, 2}, convert_to(Timestamp));
  registry.add("to_timestamp_ntz", {1, 2}, convert_to(TimestampNtz));
  registry.add("unix_timestamp", {0, 2}, unix_timestamp);
  registry.add("to_unix_timestamp", {1, 2}, unix_timestamp);
  registry.add("from_unixtime", {1, 2}, from_unixtime);
}

}  // namespace broadhead
