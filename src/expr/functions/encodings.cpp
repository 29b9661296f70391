// Between text and bytes.

#include <algorithm>
#include <charconv>

#include "expr/functions/compiled_argument.h"
#include "expr/functions/registry.h"
#include "kernels/digest.h"
#include "kernels/scalar_kernel.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

using enum TypeId;

struct Charset {
  int unit_bytes;  // 0 for UTF-8
  char32_t largest = 0x10FFFF;
  bool big_endian = true;
  bool has_mark = false;  // a byte order mark is written, and read if there is one
};

Charset charset_named(Text name, const std::string& function) {
  static const std::pair<Text, Charset> kCharsets[] = {
      {"UTF-8", {0}},
      {"US-ASCII", {1, 0x7F}},
      {"ISO-8859-1", {1, 0xFF}},
      {"UTF-16", {.unit_bytes = 2, .has_mark = true}},
      {"UTF-16BE", {2}},
      {"UTF-16LE", {.unit_bytes = 2, .big_endian = false}},
      {"UTF-32", {4}}};
  std::string known;
  for (const auto& [spelling, charset] : kCharsets) {
    if (equal_ignoring_ascii_case(name, spelling)) return charset;
    known.append(known.empty() ? "" : ", ") += spelling;
  }
  throw Error(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE.CHARSET",
              "The value of parameter(s) `charset` in `" + function +
                  "` is invalid: expects one of the " + known + ", but got " + std::string(name) +
                  ".");
}

constexpr char32_t kByteOrderMark = 0xFEFF, kHighSurrogates = 0xD800, kLowSurrogates = 0xDC00;

Checked<Text> encode(Arena& arena, Text text, const Charset& charset) {
  if (text.empty() || (charset.unit_bytes == 0 && is_valid_utf8(text))) return text;
  char* const start = arena.reserve<char>(text.size() * 4 + 2);
  char* out = start;
  const auto put = [&](char32_t unit) {
    for (int i = 0; i < charset.unit_bytes; ++i) {
      *out++ = static_cast<char>(unit >> 8 * (charset.big_endian ? charset.unit_bytes - 1 - i : i));
    }
  };
  if (charset.has_mark) put(kByteOrderMark);
  for (size_t position = 0; position < text.size();) {
    const char32_t code_point = decode_utf8(text, position);
    if (code_point > charset.largest) return Outcome::Fail;
    if (charset.unit_bytes == 0) {
      out = encode_utf8(code_point, out);
    } else if (charset.unit_bytes == 2 && code_point > 0xFFFF) {
      put(kHighSurrogates + ((code_point - 0x10000) >> 10));
      put(kLowSurrogates + (code_point & 0x3FF));
    } else {
      put(code_point);
    }
  }
  return commit_text(arena, start, out);
}

Checked<Text> decode(Arena& arena, Text bytes, const Charset& charset) {
  if (charset.unit_bytes == 0) return {bytes, is_valid_utf8(bytes)};
  if (bytes.size() % charset.unit_bytes != 0) return Outcome::Fail;
  bool big_endian = charset.big_endian;
  if (charset.has_mark && (bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE"))) {
    big_endian = bytes[0] == '\xFE';
    bytes.remove_prefix(2);
  }
  const auto take = [&] {
    char32_t unit = 0;
    for (int i = 0; i < charset.unit_bytes; ++i) {
      unit = unit << 8 | static_cast<uint8_t>(bytes[big_endian ? i : charset.unit_bytes - 1 - i]);
    }
    bytes.remove_prefix(charset.unit_bytes);
    return unit;
  };
  char* const start = arena.reserve<char>(bytes.size() * 2);
  char* out = start;
  while (!bytes.empty()) {
    char32_t code_point = take();
    if (charset.unit_bytes == 2 && code_point - kHighSurrogates < 0x400 && !bytes.empty()) {
      const char32_t low = take() - kLowSurrogates;
      if (low >= 0x400) return Outcome::Fail;
      code_point = 0x10000 + ((code_point - kHighSurrogates) << 10) + low;
    }
    if (code_point > charset.largest || code_point - kHighSurrogates < 0x800) return Outcome::Fail;
    out = encode_utf8(code_point, out);
  }
  return commit_text(arena, start, out);
}

Resolver transcoding(TypeId from, TypeId to,
                     Checked<Text> (*convert)(Arena&, Text, const Charset&)) {
  return [=](FunctionCall& call) {
    call.coerce({from, String});
    const CompiledArgument<Charset> charset(
        call, 1, [function = call.name](Text name) { return charset_named(name, function); });
    return call.apply(to, scalar_kernel([=](Arena& arena, Text text, Text name) {
                        return convert(arena, text, charset(name));
                      }),
                      Nullable::Always, [function = call.name](const Row& args) {
                        return Error(ErrorKind::Runtime, "MALFORMED_CHARACTER_CODING",
                                     "Invalid value found when performing `" + function +
                                         "` with " + std::string(args.get<Text>(1)));
                      });
  };
}

// An odd digit at the front is a byte of its own.
Checked<Text> unhex(Arena& arena, Text digits) {
  const size_t size = (digits.size() + 1) / 2;
  auto* const out = arena.allocate<uint8_t>(size);
  for (size_t i = 0; i < size; ++i) {
    const char* const end = digits.data() + 2 - digits.size() % 2;
    if (std::from_chars(digits.data(), end, out[i], 16).ptr != end) return Outcome::Fail;
    digits.remove_prefix(end - digits.data());
  }
  return Text(reinterpret_cast<const char*>(out), size);
}

// In lines of 76 characters, as in MIME.
Text base64(Arena& arena, Text bytes) {
  constexpr size_t kLine = 76;
  const Text text = to_base64(arena, bytes);
  if (text.size() <= kLine) return text;
  char* const start = arena.reserve<char>(text.size() + text.size() / kLine * 2);
  char* out = start;
  for (size_t i = 0; i < text.size(); i += kLine) {
    if (i > 0) out = std::copy_n("\r\n", 2, out);
    out = std::ranges::copy(text.substr(i, kLine), out).out;
  }
  return commit_text(arena, start, out);
}

Checked<Text> unbase64(Arena& arena, Text text) {
  const auto bytes = from_base64(arena, text);
  return {bytes.value_or(""), bytes.has_value()};
}

// Refuses what `unbase64` skips, except white space, and padding of the wrong length.
Checked<Text> strict_unbase64(Arena& arena, Text text) {
  int64_t digits = 0, padding = 0;
  for (const char c : text) {
    const bool is_letter = ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
    if (padding == 0 && (is_letter || is_ascii_digit(c) || c == '+' || c == '/')) {
      ++digits;
    } else if (c == '=') {
      ++padding;
    } else if (Text(" \t\r\n").find(c) == Text::npos) {
      return Outcome::Fail;
    }
  }
  if (padding > 2 || (padding > 0 && (digits + padding) % 4 != 0)) return Outcome::Fail;
  return unbase64(arena, text);
}

ExprPtr to_binary(FunctionCall& call) {
  call.coerce({String, String});
  const Column given =
      call.size() == 2 ? call.required_constant(1, "fmt") : string_literal("hex")->literal;
  const auto is = [&](Text name) {
    return given.is_valid(0) && equal_ignoring_ascii_case(given.get(0).as<Text>(), name);
  };
  if (is("utf-8") || is("utf8"))
    return call.invoke("encode", {call.args[0], string_literal("UTF-8")});
  if (!is("hex") && !is("base64")) {
    if (call.is_try() || !given.is_valid(0)) return null_literal(type_of(Binary));
    throw call.mismatch("INVALID_ARG_VALUE",
                        "The fmt value must be 'hex', 'utf-8', 'utf8' or 'base64'.");
  }
  const ErrorMaker malformed = [](const Row& args) {
    return Error(ErrorKind::IllegalArgument, "CONVERSION_INVALID_INPUT",
                 "The value '" + std::string(args.get<Text>(0)) +
                     "' cannot be converted to \"BINARY\" because it is malformed. Use "
                     "`try_to_binary` to tolerate malformed input and return NULL instead.");
  };
  return call.apply(Binary, is("hex") ? scalar_kernel<unhex>() : scalar_kernel<strict_unbase64>(),
                    is("hex") || call.is_try() ? Nullable::Always : Nullable::IfAnyArgumentIs,
                    call.is_try() ? ErrorMaker() : malformed);
}

constexpr Text kBase32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

Text to_base32(Arena& arena, Text bytes) {
  char* const start = arena.reserve<char>((bytes.size() + 4) / 5 * 8);
  char* out = start;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 5;) *out++ = kBase32[bits >> (count -= 5) & 31];
  }
  if (count > 0) *out++ = kBase32[bits << (5 - count) & 31];
  while ((out - start) % 8 != 0) *out++ = '=';
  return commit_text(arena, start, out);
}

// Skips what is not in the alphabet. As in Spark, a lone last digit makes a byte.
Text from_base32(Arena& arena, Text text) {
  char* const start = arena.reserve<char>(text.size());
  char* out = start;
  size_t bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    const size_t value = kBase32.find(ascii_upper(digit));
    if (value == Text::npos) continue;
    bits = bits << 5 | value;
    if ((count += 5) >= 8) *out++ = static_cast<char>(bits >> (count -= 8));
  }
  if (count == 5) *out++ = static_cast<char>((bits & 31) >> 2);
  return commit_text(arena, start, out);
}

// `decode(value, key, result, ..., otherwise)`, in which a null equals a null.
ExprPtr look_up(const FunctionCall& call) {
  Exprs branches(call.args.begin() + 1, call.args.end());
  for (size_t i = 0; i + 1 < branches.size(); i += 2) {
    branches[i] = call.invoke("<=>", {call.args[0], branches[i]});
  }
  return call.invoke("when", std::move(branches));
}

}  // namespace

void register_encodings(Registry& registry) {
  registry.add("encode", 2, transcoding(String, Binary, encode));
  registry.add("decode", {2, Arity::kAny},
               [as_text = transcoding(Binary, String, decode)](FunctionCall& call) {
                 return call.size() == 2 ? as_text(call) : look_up(call);
               });
  registry.add("unhex", {{String}, Binary, Nullable::Always}, scalar_kernel<unhex>());
  registry.add("to_binary try_to_binary", {1, 2}, to_binary);
  registry.add("to_base32", {{Binary}, String}, scalar_kernel<to_base32>());
  registry.add("from_base32", {{String}, Binary}, scalar_kernel<from_base32>());
  registry.add("base64", {{Binary}, String}, scalar_kernel<base64>());
  registry.add("unbase64", {{String}, Binary}, scalar_kernel<unbase64>(),
               fails_with(ErrorKind::IllegalArgument, "",
                          "The input of `unbase64` ends in the middle of a byte."));
}

}  // namespace broadhead
