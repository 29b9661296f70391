#include "kernels/selection.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace broadhead {
namespace {

constexpr int64_t kSortedSize = 12;

// Unlike std::partition it has no branch on the values, half of which would be mispredicted.
template <class T, class Test>
int64_t move_to_front(T* values, int64_t begin, int64_t end, Test test) {
  int64_t boundary = begin;
  for (int64_t at = begin; at < end; ++at) {
    const T value = values[at];
    values[at] = values[boundary];
    values[boundary] = value;
    boundary += test(value);
  }
  return boundary;
}

template <class T>
T pivot_of(const T* values, int64_t size) {
  const auto middle = [](T a, T b, T c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  };
  const int64_t step = size / 9;
  const auto of_third = [&](int64_t k) {
    return middle(values[k * step], values[(k + 3) * step], values[(k + 6) * step]);
  };
  return middle(of_third(0), of_third(1), of_third(2));
}

// After `rounds` rounds the pivots have been unlucky, and sorting bounds the time.
template <class T>
void select(T* values, int64_t begin, int64_t end, std::span<const int32_t> ranks, int rounds) {
  const auto first = std::ranges::lower_bound(ranks, begin);
  ranks = {first, std::lower_bound(first, ranks.end(), end)};
  if (ranks.empty()) return;
  if (end - begin <= kSortedSize || rounds == 0) return std::sort(values + begin, values + end);
  const T pivot = pivot_of(values + begin, end - begin);
  int64_t split = move_to_front(values, begin, end, [=](T value) { return value < pivot; });
  if (split == begin) {
    split = move_to_front(values, begin, end, [=](T value) { return value == pivot; });
  } else {
    select(values, begin, split, ranks, rounds - 1);
  }
  select(values, split, end, ranks, rounds - 1);
}

template <class T>
void select_all(std::span<T> values, std::span<const int32_t> ranks) {
  const auto rounds = static_cast<int>(2 * std::bit_width(values.size()));
  select(values.data(), 0, std::ssize(values), ranks, rounds);
}

}  // namespace

void select_ranks(std::span<double> values, std::span<const int32_t> ranks) {
  const auto not_numbers = std::ranges::partition(values, [](double x) { return x == x; });
  select_all(values.first(values.size() - not_numbers.size()), ranks);
}

void select_ranks(std::span<int64_t> values, std::span<const int32_t> ranks) {
  select_all(values, ranks);
}

}  // namespace broadhead
