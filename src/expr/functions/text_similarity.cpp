// How alike two texts are.

#include <algorithm>
#include <numeric>

#include "expr/functions/registry.h"
#include "kernels/scalar_kernel.h"
#include "kernels/utf8.h"

namespace broadhead {
namespace {

using enum TypeId;

// Valid until this thread's next call with the same `kSlot`.
template <int kSlot>
std::u32string& code_points(Text text) {
  thread_local std::u32string all;
  all.clear();
  for (size_t position = 0; position < text.size();) all += decode_utf8(text, position);
  return all;
}

// -1 if it is above `limit`.
int32_t edit_distance(Text left, Text right, int32_t limit) {
  const std::u32string &a = code_points<0>(left), &b = code_points<1>(right);
  if (std::abs(std::ssize(a) - std::ssize(b)) > limit) return -1;
  thread_local std::vector<int32_t> storage;
  storage.resize(b.size() + 1);
  std::iota(storage.begin(), storage.end(), 0);
  int32_t* const row = storage.data();
  for (const char32_t character : a) {
    int32_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const int32_t replaced = diagonal + (character != b[j]);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, diagonal + 1, row[j] + 1});
    }
  }
  return row[b.size()] > limit ? -1 : row[b.size()];
}

ExprPtr levenshtein(FunctionCall& call) {
  call.coerce({String, String, Int});
  FunctionCall limited = call;
  limited.default_to(2, std::numeric_limits<int32_t>::max());
  return limited.apply(Int, scalar_kernel<edit_distance>());
}

double jaro_winkler(Text left, Text right) {
  if (left == right) return 1;
  constexpr char32_t kMatched = 1U << 31;
  std::u32string &a = code_points<0>(left), &b = code_points<1>(right);
  const auto prefix = std::min<int64_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  const size_t reach = std::max<size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  double matches = 0, swapped = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = i - std::min(i, reach); j <= i + reach && j < b.size(); ++j) {
      if (a[i] != b[j]) continue;
      a[i] |= kMatched, b[j] |= kMatched, ++matches;
      break;
    }
  }
  if (matches == 0) return 0;
  for (size_t j = 0; const char32_t character : a) {
    if (!(character & kMatched)) continue;
    while (!(b[j] & kMatched)) ++j;
    swapped += character != b[j++];
  }
  const double jaro =
      (matches / a.size() + matches / b.size() + (matches - swapped / 2) / matches) / 3;
  return jaro + prefix * 0.1 * (1 - jaro);
}

Text soundex(Arena& arena, Text text) {
  // Vowels are 0, and part equal sounds. H and W do not.
  const auto sound_of = [](char character) {
    const char upper = ascii_upper(character);
    return upper >= 'A' && upper <= 'Z' ? "0123012-02245501262301-202"[upper - 'A'] : '\0';
  };
  if (text.empty() || !sound_of(text[0])) return text;
  char code[] = {ascii_upper(text[0]), '0', '0', '0'}, last = sound_of(text[0]);
  for (size_t i = 1, size = 1; i < text.size() && size < sizeof code; ++i) {
    const char sound = sound_of(text[i]);
    if (sound == '-') continue;
    if (sound > '0' && sound != last) code[size++] = sound;
    last = sound;
  }
  return copy_text(arena, {code, sizeof code});
}

bool luhn_check(Text number) {
  int sum = 0;
  for (size_t i = 0; i < number.size(); ++i) {
    const char digit = number[number.size() - 1 - i];
    if (!is_ascii_digit(digit)) return false;
    const int weighted = (digit - '0') << i % 2;
    sum = (sum + weighted / 10 + weighted) % 10;
  }
  return !number.empty() && sum == 0;
}

}  // namespace

void register_text_similarity(Registry& registry) {
  registry.add("levenshtein", {2, 3}, levenshtein);
  registry.add("jaro_winkler_similarity", {{String, String}, Double, Nullable::Always},
               scalar_kernel<jaro_winkler>());
  registry.add("luhn_check", {{String}, Boolean, Nullable::Always}, scalar_kernel<luhn_check>());
  registry.add("soundex", {{String}, String}, scalar_kernel<soundex>());
}

}  // namespace broadhead
