// `int` and `float` of text.

#include <algorithm>
#include <cmath>

#include "compiler/kernels/registry.h"
#include "compiler/kernels/text_building.h"
#include "kernels/number_text.h"
#include "kernels/unicode_data.h"

namespace broadhead::compiler {
namespace {

// Python may be set to reject an integer of more digits, even if they are leading zeros.
constexpr size_t kMaxSafeDigits = 640;

// The number without the whitespace around it, and with the digits of any script as ASCII's.
Text plain_spelling(Arena& arena, Text text) {
  if (!is_ascii(text)) {
    char* const start = arena.reserve<char>(text.size());
    char* out = start;
    for (size_t position = 0; position < text.size();) {
      const char32_t code_point = decode_utf8(text, position);
      const CharacterProperties& character = properties_of(code_point);
      *out++ = static_cast<char>(code_point < 0x80            ? code_point
                                 : character.flags & kSpace   ? ' '
                                 : character.flags & kDecimal ? '0' + character.decimal_value
                                                              : '?');
    }
    text = commit_text(arena, start, out);
  }
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Whether it was a minus.
bool remove_sign(Text& text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+'));
  return negative;
}

int base_of_prefix(Text text) {
  if (text.size() < 2 || text[0] != '0') return 0;
  const char letter = ascii_lower(text[1]);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

[[gnu::noinline]] Checked<int64_t> parse_any_int(Arena& arena, Text text, int64_t base) {
  text = plain_spelling(arena, text);
  if (base < 0 || base == 1 || base > 36) return Outcome::Fail;
  if (text.size() > kMaxSafeDigits) return Outcome::GiveUp;
  const bool negative = remove_sign(text);
  if (const int named = base_of_prefix(text); named && (base == 0 || base == named)) {
    base = named;
    text.remove_prefix(text.substr(2).starts_with('_') ? 3 : 2);
  } else if (base == 0) {
    // As in source code, a leading zero allows only more zeros.
    base = text.starts_with('0') ? 1 : 10;
  }
  int64_t value = 0;
  bool after_digit = false, overflows = false;
  for (const char c : text) {
    if (c == '_' ? !after_digit : digit_value(c) >= base) return Outcome::Fail;
    after_digit = c != '_';
    if (!after_digit) continue;
    overflows |= __builtin_mul_overflow(value, base, &value);
    overflows |= __builtin_add_overflow(value, negative ? -digit_value(c) : digit_value(c), &value);
  }
  if (!after_digit) return Outcome::Fail;
  return {value, !overflows, Outcome::GiveUp};
}

// Adds the digits at the front of the text to `value`, removes them, and returns how many they
// were.
[[gnu::always_inline]] inline size_t read_digits(Text& text, uint64_t& value) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t count = 0;
  for (uint64_t word; count + 8 <= text.size(); count += 8) {
    std::memcpy(&word, text.data() + count, sizeof(word));
    word ^= '0' * kOnes;
    if ((word | (word + 6 * kOnes)) & 0xF0 * kOnes) break;
    // Neighbours join into numbers of two digits, then four, then eight.
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    value = value * 100'000'000 + static_cast<uint32_t>(word * 10'000 + (word >> 32));
  }
  for (; count < text.size() && is_ascii_digit(text[count]); ++count) {
    value = value * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

[[gnu::always_inline]] inline Checked<int64_t> parse_int(Arena& arena, Text text, int64_t base) {
  Text rest = text;
  const bool negative = remove_sign(rest);
  uint64_t value = 0;
  if (const size_t count = read_digits(rest, value);
      base == 10 && rest.empty() && count > 0 && count <= 18) {
    return static_cast<int64_t>(negative ? -value : value);
  }
  return parse_any_int(arena, text, base);
}

Checked<double> parse_any_float(Arena& arena, Text text) {
  if (text.find('_') != Text::npos) {
    char* const start = arena.reserve<char>(text.size());
    char* out = start;
    for (size_t k = 0; k < text.size(); ++k) {
      const bool is_between_digits = k > 0 && k + 1 < text.size() && is_ascii_digit(text[k - 1]) &&
                                     is_ascii_digit(text[k + 1]);
      if (text[k] != '_' || !is_between_digits) *out++ = text[k];
    }
    text = commit_text(arena, start, out);
  }
  if (const std::optional<double> value = parse_floating<double>(text)) return *value;
  const double sign = remove_sign(text) ? -1 : 1;
  if (equal_ignoring_ascii_case(text, "nan")) return std::copysign(NAN, sign);
  return {sign * INFINITY,
          equal_ignoring_ascii_case(text, "inf") || equal_ignoring_ascii_case(text, "infinity")};
}

Checked<double> parse_float(Arena& arena, Text text) {
  // Up to 15 digits and their scale are exact as doubles, so one division rounds correctly.
  static constexpr double kScales[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  Text rest = text;
  const bool negative = remove_sign(rest);
  uint64_t digits = 0;
  const size_t whole = read_digits(rest, digits);
  rest.remove_prefix(rest.starts_with('.'));
  const size_t fraction = read_digits(rest, digits);
  if (rest.empty() && whole + fraction > 0 && whole + fraction < std::size(kScales)) {
    const double value = static_cast<double>(static_cast<int64_t>(digits)) / kScales[fraction];
    return negative ? -value : value;
  }
  return parse_any_float(arena, plain_spelling(arena, text));
}

bool is_wide_hex(Text text) {
  if (!std::ranges::all_of(text, [](char c) { return digit_value(c) < 16; })) return false;
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  return text.size() > 16 || (text.size() == 16 && digit_value(text[0]) >= 8);
}

Checked<int64_t> hex_remainder(Text digits, int64_t divisor) {
  constexpr size_t kDigitsAtOnce = 16;
  if (divisor <= 0) return Outcome::GiveUp;
  __uint128_t rest = 0;
  for (size_t start = 0; start < digits.size(); start += kDigitsAtOnce) {
    for (const char c : digits.substr(start, kDigitsAtOnce)) rest = rest << 4 | digit_value(c);
    rest %= static_cast<uint64_t>(divisor);
  }
  return static_cast<int64_t>(rest);
}

}  // namespace

void add_text_parsing_kernels(KernelRegistry& registry) {
  registry.add("str_to_int", "str int -> int", scalar_kernel<parse_int>(), "ValueError");
  registry.add("is_wide_hex", "str -> bool", scalar_kernel<is_wide_hex>());
  registry.add("hex_remainder", "str int -> int", scalar_kernel<hex_remainder>());
  registry.add("str_to_float", "str -> float", scalar_kernel<parse_float>(), "ValueError");
}

}  // namespace broadhead::compiler
