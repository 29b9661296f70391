// Taking text apart into views of it, and putting parts together.

#include <span>

#include "compiler/kernels/registry.h"
#include "compiler/kernels/text_building.h"
#include "kernels/text_edit.h"
#include "kernels/unicode_data.h"

namespace broadhead::compiler {
namespace {

// A `[str]` of a size not yet known. Nothing else may use the arena until `finish`.
class Parts {
 public:
  explicit Parts(Arena& arena) : arena_(arena), slots_(arena.reserve<Text>(capacity_)) {}

  void add(Text part) {
    if (size_ == capacity_) {
      capacity_ *= 2;
      Text* const larger = arena_.reserve<Text>(capacity_);
      if (larger != slots_) std::copy_n(slots_, size_, larger);
      slots_ = larger;
    }
    slots_[size_++] = part;
  }
  void reverse() { std::reverse(slots_, slots_ + size_); }

  Checked<Segment> finish() {
    if (size_ * sizeof(Text) > kMaxBuiltBytes) return Outcome::GiveUp;
    arena_.commit(slots_ + size_);
    const auto* column = new (arena_.allocate<Vector>(1)) Vector{slots_, nullptr, sizeof(Text)};
    return Segment{column, 0, static_cast<int32_t>(size_)};
  }

 private:
  Arena& arena_;
  size_t size_ = 0, capacity_ = 16;
  Text* slots_;
};

// Drops the characters at the front for as long as they are whitespace, or are not.
inline Text drop_leading(Text text, bool spaces) {
  size_t start = 0;
  for (size_t end = 0; end < text.size() && bool(read_flags(text, end) & kSpace) == spaces;) {
    start = end;
  }
  return {text.data() + start, text.size() - start};
}

inline Text drop_trailing(Text text, bool spaces) {
  while (!text.empty()) {
    const size_t start = previous_character(text, text.size());
    size_t position = start;
    if (bool(read_flags(text, position) & kSpace) != spaces) break;
    text = {text.data(), start};
  }
  return text;
}

[[gnu::noinline]] Text strip_any_spaces(Text text, Side side) {
  if (side != Side::Right) text = drop_leading(text, true);
  return side == Side::Left ? text : drop_trailing(text, true);
}

// Mostly the ends are blanks, and then visible ASCII.
[[gnu::always_inline]] inline Text strip_spaces(Text text, int64_t side) {
  const char *start = text.data(), *end = start + text.size();
  while (Side(side) != Side::Right && start < end && *start == ' ') ++start;
  while (Side(side) != Side::Left && start < end && end[-1] == ' ') --end;
  const auto is_visible = [](char c) { return static_cast<signed char>(c) > ' '; };
  const bool is_done = start == end || (is_visible(*start) && is_visible(end[-1]));
  return is_done ? Text(start, end) : strip_any_spaces({start, end}, Side(side));
}

Text strip_characters(Text text, Text characters, int64_t side) {
  return trim_characters(text, characters, Side(side));
}

Text strip_bytes(Text bytes, Text unwanted, int64_t side) {
  if (Side(side) != Side::Right) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of(unwanted), bytes.size()));
  }
  return Side(side) == Side::Left ? bytes : bytes.substr(0, bytes.find_last_not_of(unwanted) + 1);
}

// A negative limit is none.
Checked<Segment> split_words(Arena& arena, Text text, int64_t limit, bool from_end) {
  Parts parts(arena);
  const auto drop = [&](Text from, bool spaces) {
    return from_end ? drop_trailing(from, spaces) : drop_leading(from, spaces);
  };
  for (uint64_t left = limit; !(text = drop(text, true)).empty(); --left) {
    const Text rest = left == 0 ? Text() : drop(text, false);
    parts.add(text.substr(from_end ? rest.size() : 0, text.size() - rest.size()));
    text = rest;
  }
  if (from_end) parts.reverse();
  return parts.finish();
}

Checked<Segment> split(Arena& arena, Text text, Text separator, int64_t limit, bool from_end) {
  if (separator.empty()) return Outcome::Fail;
  Parts parts(arena);
  for (uint64_t left = limit; left > 0; --left) {
    const size_t at = from_end                ? text.rfind(separator)
                      : separator.size() == 1 ? text.find(separator[0])
                                              : text.find(separator);
    if (at == Text::npos) break;
    const Text before = text.substr(0, at), after = text.substr(at + separator.size());
    parts.add(from_end ? after : before);
    text = from_end ? before : after;
  }
  parts.add(text);
  if (from_end) parts.reverse();
  return parts.finish();
}

KernelPtr make_first_part(KernelRequest& request) {
  return scalar_kernel([separator = static_cast<char>(request.integer(0))](Text text) {
    return Text(text.data(), std::min(text.find(separator), text.size()));
  });
}

KernelPtr make_last_part(KernelRequest& request) {
  return scalar_kernel([separator = static_cast<char>(request.integer(0))](Text text) {
    return text.substr(text.rfind(separator) + 1);
  });
}

// What follows the first part and its separator of one byte; null if there is no separator.
Checked<Text> after_part(Text text, Text part) {
  if (part.size() == text.size()) return Outcome::Null;
  text.remove_prefix(part.size() + 1);
  return text;
}

// The size of the line break that starts the text, or 0.
size_t line_break_size(Text text) {
  const char c = text[0];
  if (c == '\r') return text.starts_with("\r\n") ? 2 : 1;
  if (c == '\xC2') return text.starts_with("\u0085") ? 2 : 0;
  if (c == '\xE2') return text.starts_with("\u2028") || text.starts_with("\u2029") ? 3 : 0;
  return (c >= '\n' && c <= '\f') || (c >= '\x1C' && c <= '\x1E');
}

Checked<Segment> split_lines(Arena& arena, Text text, bool keep_ends) {
  Parts parts(arena);
  while (!text.empty()) {
    size_t end = 0, line_break = 0;
    while (end < text.size() && !(line_break = line_break_size(text.substr(end)))) ++end;
    parts.add(text.substr(0, keep_ends ? end + line_break : end));
    text.remove_prefix(end + line_break);
  }
  return parts.finish();
}

Checked<Text> add(Arena& arena, Text a, Text b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return build_text(arena, a.size() + b.size(),
                    [&](char* out) { return write_text(b, write_text(a, out)); });
}

Checked<Text> concatenate(Arena& arena, Row parts) {
  size_t size = 0;
  for (int k = 0; k < parts.size; ++k) size += parts.get<Text>(k).size();
  return build_text(arena, size, [&](char* out) {
    for (int k = 0; k < parts.size; ++k) out = write_text(parts.get<Text>(k), out);
    return out;
  });
}

// `text` is empty or what this last gave the lane, which has room up to a power of two.
Checked<Text> append(Arena& arena, Text text, Text separator, Text part) {
  constexpr size_t kSmallestRoom = 32;
  const size_t size = text.size() + separator.size() + part.size();
  if (size > kMaxBuiltBytes) return Outcome::GiveUp;
  if (size == 0) return text;
  const size_t room = std::bit_ceil(std::max(size, kSmallestRoom));
  char* start = const_cast<char*>(text.data());
  if (text.empty() || (room > kSmallestRoom && text.size() <= room / 2)) {
    start = arena.allocate<char>(room);
    write_text(text, start);
  }
  write_text(part, write_text(separator, start + text.size()));
  return Text(start, size);
}

Checked<Text> join(Arena& arena, Text separator, Segment list) {
  if (list.size == 0) return Text();
  const std::span<const Text> parts(list.columns->data<Text>() + list.start, list.size);
  size_t size = separator.size() * (parts.size() - 1);
  for (size_t k = 0; k < parts.size(); ++k) {
    if (!list.columns->is_valid(list.start + k)) return Outcome::Fail;
    size += parts[k].size();
  }
  if (parts.size() == 1) return parts[0];
  return build_text(arena, size, [&](char* out) {
    out = write_text(parts[0], out);
    for (const Text part : parts.subspan(1)) out = write_text(part, write_text(separator, out));
    return out;
  });
}

}  // namespace

void add_text_parts_kernels(KernelRegistry& registry) {
  registry.add("str_strip_spaces", "str int -> str", scalar_kernel<strip_spaces>());
  registry.add("str_strip", "str str int -> str", scalar_kernel<strip_characters>());
  registry.add("bytes_strip", "bytes bytes int -> bytes", scalar_kernel<strip_bytes>());
  registry.add("str_split_words", "str int bool -> [str]", scalar_kernel<split_words>());
  registry.add("str_split", "str str int bool -> [str]", scalar_kernel<split>(), "ValueError");
  registry.add_factory("str_first_part", "const str -> str", make_first_part);
  registry.add_factory("str_last_part", "const str -> str", make_last_part);
  registry.add("str_after_part", "str str -> str?", scalar_kernel<after_part>());
  registry.add("str_splitlines", "str bool -> [str]", scalar_kernel<split_lines>());
  registry.add("str_add", "str str -> str", scalar_kernel<add>());
  registry.add("str_concatenate", "str ... -> str", scalar_kernel<concatenate>());
  registry.add("str_append", "str str str -> str", scalar_kernel<append>());
  registry.add("str_join", "str [str] -> str", scalar_kernel<join>(), "TypeError");
}

}  // namespace broadhead::compiler
