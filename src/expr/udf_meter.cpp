#include "expr/udf_meter.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

namespace broadhead {
namespace {

constexpr size_t kLargestGroups = 8;

// `largest` is in descending order, and stays so.
template <class Group>
void keep_if_large(std::vector<Group>& largest, const Group& group) {
  if (largest.size() == kLargestGroups && group.rows <= largest.back().rows) return;
  const auto smaller = [&](const Group& other) { return other.rows < group.rows; };
  largest.insert(std::ranges::find_if(largest, smaller), group);
  if (largest.size() > kLargestGroups) largest.pop_back();
}

void add_query(UdfFigures& total, const UdfFigures& query) {
  total.rows += query.rows;
  total.native_rows += query.native_rows;
  total.worker_nanos += query.worker_nanos;
  total.native_nanos += query.native_nanos;
  total.marks.add(query.marks);
  if (query.groups.rows > 0) total.groups = query.groups;
}

}  // namespace

std::atomic<bool> is_profiling = false;

int64_t steady_nanos() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

GroupSizes GroupSizes::of(int32_t count, const std::function<int64_t(int32_t)>& rows_of,
                          const std::function<Batch(int32_t)>& key_of) {
  struct Numbered {
    int64_t rows;
    int32_t number;
  };
  GroupSizes sizes;
  std::vector<Numbered> largest;
  for (int32_t number = 0; number < count; ++number) {
    const int64_t rows = rows_of(number);
    ++sizes.counts.at(std::bit_width(static_cast<uint64_t>(rows)));
    sizes.rows += rows;
    keep_if_large(largest, {rows, number});
  }
  for (const auto [rows, number] : largest)
    sizes.largest.push_back({rows, compact(key_of(number))});
  return sizes;
}

void GroupSizes::add(const GroupSizes& other) {
  for (size_t width = 0; width < counts.size(); ++width) counts[width] += other.counts[width];
  rows += other.rows;
  for (const Group& group : other.largest) keep_if_large(largest, group);
}

void UdfMeter::add(const MarkTally& marks) {
  if (marks.entries().empty()) return;
  const std::lock_guard lock(mutex_);
  marks_.add(marks);
}

void UdfMeter::add(const GroupSizes& groups) {
  const std::lock_guard lock(mutex_);
  groups_.add(groups);
}

UdfFigures UdfMeter::end_query() {
  const std::lock_guard lock(mutex_);
  UdfFigures query{rows_.exchange(0),         native_rows_.exchange(0),
                   worker_nanos_.exchange(0), native_nanos_.exchange(0),
                   std::exchange(marks_, {}), std::exchange(groups_, {})};
  add_query(earlier_, query);
  return query;
}

UdfFigures UdfMeter::total() const {
  const std::lock_guard lock(mutex_);
  UdfFigures total = earlier_;
  add_query(total, {rows_, native_rows_, worker_nanos_, native_nanos_, marks_, groups_});
  return total;
}

}  // namespace broadhead
