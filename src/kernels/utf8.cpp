#include "kernels/utf8.h"

#include <algorithm>
#include <cstring>

namespace broadhead {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;

uint64_t load_word(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

}  // namespace

bool equal_ignoring_ascii_case(Text left, Text right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

bool is_valid_utf8(Text text) {
  if (is_ascii(text)) return true;
  for (size_t position = 0; position < text.size();) {
    const Text rest = text.substr(position);
    if (decode_utf8(text, position) == kReplacementCharacter && !rest.starts_with("\xEF\xBF\xBD")) {
      return false;
    }
  }
  return true;
}

int64_t count_code_points(Text text) {
  const auto size = static_cast<int64_t>(text.size());
  return is_ascii(text) ? size : size - std::ranges::count_if(text, is_continuation_byte);
}

size_t code_point_offset(Text text, int64_t index) {
  if (index >= static_cast<int64_t>(text.size())) return text.size();
  size_t position = 0;
  // Eight bytes at a time. The product sums the flags in its top byte.
  for (; index >= 8 && position + 8 <= text.size(); position += 8) {
    const uint64_t word = load_word(text.data() + position);
    const uint64_t continuations = (word & ~(word << 1) & kHighBits) >> 7;
    index -= 8 - static_cast<int64_t>(continuations * 0x0101010101010101 >> 56);
  }
  for (; position < text.size(); ++position) {
    if (!is_continuation_byte(text[position]) && index-- == 0) break;
  }
  return position;
}

Text code_point_slice(Text text, int64_t start, int64_t count) {
  text.remove_prefix(code_point_offset(text, start));
  return text.substr(0, code_point_offset(text, count));
}

int64_t find_code_point_index(Text text, Text part, int64_t start) {
  const size_t found = text.find(part, code_point_offset(text, start));
  return found == Text::npos ? -1 : count_code_points(text.substr(0, found));
}

Text reverse_code_points(Arena& arena, Text text) {
  char* const out = arena.allocate<char>(text.size());
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    decode_utf8(text, end);
    std::copy(text.data() + start, text.data() + end, out + text.size() - end);
  }
  return {out, text.size()};
}

char32_t decode_utf8(Text text, size_t& position) {
  const auto first = static_cast<uint8_t>(text[position++]);
  if (first < 0x80) return first;
  if (first < 0xC2 || first > 0xF4) return kReplacementCharacter;
  int following = first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3;
  // The range of the second byte rules out long forms, surrogates and what lies past U+10FFFF.
  uint8_t low = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  uint8_t high = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  char32_t code_point = first & (0x3F >> following);
  for (; following > 0; --following, low = 0x80, high = 0xBF) {
    if (position == text.size()) return kReplacementCharacter;
    const auto byte = static_cast<uint8_t>(text[position]);
    if (byte < low || byte > high) return kReplacementCharacter;
    code_point = code_point << 6 | (byte & 0x3F);
    ++position;
  }
  return code_point;
}

char* encode_utf8(char32_t code_point, char* out) {
  if (code_point < 0x80) {
    *out++ = static_cast<char>(code_point);
    return out;
  }
  int following = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(0xFF80 >> following | code_point >> 6 * following);
  while (following-- > 0) *out++ = static_cast<char>(0x80 | (code_point >> 6 * following & 0x3F));
  return out;
}

}  // namespace broadhead
