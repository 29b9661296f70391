#pragma once

// Bytes that are not valid UTF-8 never make these read outside the text.

#include <cstdint>

#include "kernels/value.h"

namespace broadhead {

constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }
constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
bool equal_ignoring_ascii_case(Text left, Text right);

inline bool is_ascii(Text text) {
  uint64_t seen = 0;
  const auto see = [&]<class Part>(Part part, size_t position) {
    std::memcpy(&part, text.data() + position, sizeof part);
    seen |= part;
  };
  if (text.size() >= 8) {
    for (size_t i = 0; i + 8 < text.size(); i += 8) see(uint64_t{}, i);
    see(uint64_t{}, text.size() - 8);
  } else if (text.size() >= 4) {
    see(uint32_t{}, 0);
    see(uint32_t{}, text.size() - 4);
  } else {
    for (const char byte : text) seen |= static_cast<uint8_t>(byte);
  }
  return (seen & 0x8080808080808080) == 0;
}
bool is_valid_utf8(Text text);
int64_t count_code_points(Text text);
// The byte at which code point `index` starts, or the size if there are not that many.
size_t code_point_offset(Text text, int64_t index);
// At most `count` code points, from code point `start`. Neither is negative.
Text code_point_slice(Text text, int64_t start, int64_t count);
// The code point at which `part` first occurs from code point `start` on, or -1.
int64_t find_code_point_index(Text text, Text part, int64_t start = 0);
Text reverse_code_points(Arena& arena, Text text);

// Reads one code point and moves `position` past it. A malformed one is the replacement character.
char32_t decode_utf8(Text text, size_t& position);
// Writes at most 4 bytes, and returns their end.
char* encode_utf8(char32_t code_point, char* out);

// Ends a result that was written to memory from `Arena::reserve`.
inline Text commit_text(Arena& arena, const char* start, const char* end) {
  arena.commit(end);
  return {start, static_cast<size_t>(end - start)};
}

}  // namespace broadhead
