#include "kernels/group.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/error.h"
#include "kernels/hash.h"
#include "kernels/sort_code.h"

namespace broadhead {
namespace {

constexpr int kChunkRows = 1024;
constexpr int64_t kMaxGroups = int64_t{1} << 30;
// A larger table is not in the core's own cache.
constexpr size_t kCachedSlots = 1 << 15;
constexpr size_t kPrefetchDistance = 16;

// In place, so only for a fresh copy.
void normalise_floats(const Type& type, const Vector& slots, int64_t row) {
  if (!slots.is_valid(row)) return;
  if (type.id == TypeId::Float) slots.data<float>()[row] = normalised(slots.data<float>()[row]);
  if (type.id == TypeId::Double) slots.data<double>()[row] = normalised(slots.data<double>()[row]);
  if (!type.is_nested()) return;
  const Segment segment = slots.data<Segment>()[row];
  for (size_t k = 0; k < type.fields.size(); ++k) {
    for (int32_t i = 0; i < segment.size; ++i) {
      normalise_floats(*type.fields[k].type, segment.columns[k], segment.start + i);
    }
  }
}

// Sets `differs[i]` if row `rows[i]` has a group whose key is another. Returns whether any has.
bool find_collisions(const Column& key, const Column& stored, std::span<const int32_t> rows,
                     const int32_t* groups, bool* differs) {
  return with_slot_type(*key.type, [&]<class T>(T) {
    const Type& type = *key.type;
    const Vector left = key, right = stored;
    bool any = false;
    for (size_t i = 0; i < rows.size(); ++i) {
      const int32_t group = groups[rows[i]];
      if (group >= 0 && !rows_equal<T>(type, left, rows[i], right, group)) any = differs[i] = true;
    }
    return any;
  });
}

}  // namespace

GroupTable::GroupTable(const std::vector<TypePtr>& types) {
  for (const TypePtr& type : types) keys_.push_back(new_column(type, 0, true));
  reserve(1);
}

size_t GroupTable::slot_of(uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  while (slots_[at].hash != hash && slots_[at].group >= 0) at = (at + 1) & mask;
  return at;
}

void GroupTable::allocate_slots(int64_t groups) {
  if (groups > kMaxGroups) throw unsupported("more than 2^30 distinct keys in one partition");
  const size_t count = 2 * std::bit_ceil(static_cast<size_t>(groups));
  const std::shared_ptr<std::byte> storage = allocate(count * sizeof(Slot));
  slots_ = {reinterpret_cast<Slot*>(storage.get()), count};
  slot_storage_ = storage;
}

void GroupTable::reserve(int64_t groups) {
  if (static_cast<size_t>(groups) * 2 <= slots_.size()) return;
  const Owner old_storage = slot_storage_;
  const std::span<Slot> old = slots_;
  // A small table grows fourfold, so that its keys are moved less often.
  allocate_slots(std::max<int64_t>(groups, old.size() <= kCachedSlots ? 2 * old.size() : 0));
  std::ranges::fill(slots_, Slot{});
  // Whether a slot is in use cannot be predicted, so those that are go first, without a branch.
  size_t used = 0;
  for (const Slot slot : old) old[used] = slot, used += slot.group >= 0;
  for (const Slot& slot : old.first(used)) slots_[slot_of(slot.hash)] = slot;
  const size_t capacity = slots_.size() / 2;
  for (Column& key : keys_) {
    Column grown = new_column(key.type, capacity, true);
    if (size_ != 0) {
      std::memcpy(grown.values, key.values, static_cast<size_t>(size_) * key.width);
      std::memcpy(grown.valid, key.valid, word_count(size_) * 8);
    }
    grown.heap = heap_;
    key = std::move(grown);
  }
}

// `probe` gives groups by hash alone, and the keys are then compared a column at a time. A row
// whose hash belongs to another key tries again with a hash derived from the first.
template <class Probe>
void GroupTable::assign(std::span<const Column> keys, int64_t rows, int32_t* groups,
                        Probe probe) const {
  const bool hash_is_key = keys.size() == 1 && keys[0].width <= 8 && !has_null_ &&
                           (!keys[0].valid || null_count(keys[0]) == 0);
  int32_t pending[kChunkRows];
  uint64_t hashes[kChunkRows];
  bool differs[kChunkRows];
  for (int64_t start = 0; start < rows; start += kChunkRows) {
    size_t count = std::min<int64_t>(kChunkRows, rows - start);
    std::iota(pending, pending + count, static_cast<int32_t>(start));
    hash_rows(keys, start, {hashes, count});
    while (count != 0) {
      probe(std::span(pending, count), hashes);
      if (hash_is_key) break;
      std::fill_n(differs, count, false);
      bool any = false;
      for (size_t k = 0; k < keys.size(); ++k) {
        any |= find_collisions(keys[k], keys_[k], {pending, count}, groups, differs);
      }
      if (!any) break;
      for (size_t i = 0, tried = std::exchange(count, 0); i < tried; ++i) {
        if (!differs[i]) continue;
        pending[count] = pending[i];
        hashes[count++] = mix_bits(hashes[i] + 1);
      }
    }
  }
}

void GroupTable::insert(std::span<const Column> keys, int64_t rows, int32_t* groups) {
  assign(keys, rows, groups, [&](std::span<const int32_t> pending, const uint64_t* hashes) {
    reserve(size_ + static_cast<int64_t>(pending.size()));
    const size_t prefetched = slots_.size() > kCachedSlots ? pending.size() : 0;
    int32_t added[kChunkRows];
    size_t added_count = 0;
    for (size_t i = 0; i < pending.size(); ++i) {
      if (i + kPrefetchDistance < prefetched) {
        __builtin_prefetch(&slots_[hashes[i + kPrefetchDistance] & (slots_.size() - 1)]);
      }
      Slot& slot = slots_[slot_of(hashes[i])];
      if (slot.group < 0) {
        slot = {hashes[i], static_cast<int32_t>(size_ + added_count)};
        added[added_count++] = pending[i];
      }
      groups[pending[i]] = slot.group;
    }
    store_keys(keys, {added, added_count});
  });
}

// Each thread has a range of the slots to itself. The few rows that it cannot place, or that have
// another key's hash, are placed afterwards.
GroupTable::GroupTable(std::span<const Column> keys, int32_t* groups, int threads,
                       const ParallelLoop& loop)
    : keys_(keys.begin(), keys.end()),
      size_(static_cast<int32_t>(keys[0].size)),
      has_null_(std::ranges::any_of(keys, [](const Column& key) { return null_count(key) != 0; })) {
  allocate_slots(size_);
  const std::shared_ptr<std::byte> storage = allocate(size_ * sizeof(uint64_t));
  const std::span hashes(reinterpret_cast<uint64_t*>(storage.get()), size_);
  const auto share = [threads](size_t total, int thread) { return total * thread / threads; };
  loop(threads, [&](int thread) {
    const size_t start = share(size_, thread);
    hash_rows(keys, start, hashes.subspan(start, share(size_, thread + 1) - start));
  });
  std::vector<std::vector<int32_t>> left_over(threads);
  loop(threads, [&](int thread) {
    left_over[thread] =
        fill_slots(share(slots_.size(), thread), share(slots_.size(), thread + 1), hashes, groups);
  });

  std::vector<int32_t> rest;
  for (const auto& rows : left_over) rest.insert(rest.end(), rows.begin(), rows.end());
  std::ranges::sort(rest);
  std::vector<int32_t> found(rest.size());
  const Batch rest_keys = take(Batch{keys_, size_}, rest);
  assign(rest_keys.columns, rest_keys.rows, found.data(),
         [&](std::span<const int32_t> pending, const uint64_t* tried) {
           for (size_t i = 0; i < pending.size(); ++i) {
             Slot& slot = slots_[slot_of(tried[i])];
             if (slot.group < 0) slot = {tried[i], rest[pending[i]]};
             groups[rest[pending[i]]] = found[pending[i]] = slot.group;
           }
         });
}

// Places the rows whose hash leads to slots [first, last), and returns those that it could not.
std::vector<int32_t> GroupTable::fill_slots(size_t first, size_t last,
                                            std::span<const uint64_t> hashes, int32_t* groups) {
  std::fill(slots_.begin() + first, slots_.begin() + last, Slot{});
  const size_t mask = slots_.size() - 1;
  std::vector<int32_t> left_over;
  int32_t own[kChunkRows], repeats[kChunkRows];
  for (int64_t start = 0; start < size_; start += kChunkRows) {
    size_t count = 0, repeated = 0;
    for (int64_t row = start; row < std::min<int64_t>(start + kChunkRows, size_); ++row) {
      own[count] = static_cast<int32_t>(row);
      count += (hashes[row] & mask) - first < last - first;
    }
    for (size_t i = 0; i < count; ++i) {
      if (i + kPrefetchDistance < count) {
        __builtin_prefetch(&slots_[hashes[own[i + kPrefetchDistance]] & mask]);
      }
      const uint64_t hash = hashes[own[i]];
      size_t at = hash & mask;
      while (at < last && slots_[at].group >= 0 && slots_[at].hash != hash) ++at;
      if (at == last) {
        left_over.push_back(own[i]);
        continue;
      }
      if (slots_[at].group < 0) slots_[at] = {hash, own[i]};
      groups[own[i]] = slots_[at].group;
      if (slots_[at].group != own[i]) repeats[repeated++] = own[i];
    }
    bool differs[kChunkRows] = {};
    for (const Column& key : keys_) find_collisions(key, key, {repeats, repeated}, groups, differs);
    for (size_t i = 0; i < repeated; ++i) {
      if (differs[i]) left_over.push_back(repeats[i]);
    }
  }
  return left_over;
}

void GroupTable::find(std::span<const Column> keys, int64_t rows, int32_t* groups) const {
  assign(keys, rows, groups, [&](std::span<const int32_t> pending, const uint64_t* hashes) {
    const size_t prefetched = slots_.size() > kCachedSlots ? pending.size() : 0;
    for (size_t i = 0; i < pending.size(); ++i) {
      if (i + kPrefetchDistance < prefetched) {
        __builtin_prefetch(&slots_[hashes[i + kPrefetchDistance] & (slots_.size() - 1)]);
      }
      groups[pending[i]] = slots_[slot_of(hashes[i])].group;
    }
  });
}

void GroupTable::store_keys(std::span<const Column> keys, std::span<const int32_t> rows) {
  for (size_t k = 0; k < keys.size(); ++k) {
    const Column &key = keys[k], &stored = keys_[k];
    with_slot_type(*key.type, [&]<class T>(T) {
      for (int32_t group = size_; const int32_t row : rows) {
        if (!key.is_valid(row)) {
          stored.set_valid(group, false);
          has_null_ = true;
        } else if constexpr (std::is_same_v<T, Value>) {
          stored.set(group, copy_value(*heap_, *key.type, key.get(row)));
          normalise_floats(*key.type, stored, group);
        } else if constexpr (std::is_same_v<T, Text>) {
          stored.data<T>()[group] = copy_text(*heap_, key.data<T>()[row]);
        } else if constexpr (std::is_floating_point_v<T>) {
          stored.data<T>()[group] = normalised(key.data<T>()[row]);
        } else {
          stored.data<T>()[group] = key.data<T>()[row];
        }
        ++group;
      }
    });
  }
  size_ += static_cast<int32_t>(rows.size());
}

int64_t GroupTable::bytes() const {
  int64_t bytes = slots_.size() * sizeof(Slot) + heap_->bytes();
  for (const Column& key : keys_) bytes += key.size * key.width;
  return bytes;
}

std::vector<Column> GroupTable::keys() const {
  std::vector<Column> keys = keys_;
  for (Column& key : keys) {
    key.size = size_;
    if (!has_null_) key.valid = nullptr;
  }
  return keys;
}

Grouping group_by_id(std::span<const int32_t> groups, int32_t group_count) {
  // Counted two places on: placing the rows then moves each start to where it belongs.
  Grouping result{std::vector<int32_t>(groups.size()), std::vector<int32_t>(group_count + 2)};
  int32_t* offsets = result.offsets.data();
  for (const int32_t group : groups) ++offsets[group + 2];
  std::partial_sum(offsets, offsets + group_count + 2, offsets);
  for (int32_t row = 0; const int32_t group : groups) result.order[offsets[group + 1]++] = row++;
  result.offsets.pop_back();
  return result;
}

Grouping group_rows(std::span<const Column> keys, int64_t rows) {
  GroupTable table(types_of(keys));
  std::vector<int32_t> groups(rows);
  table.insert(keys, rows, groups.data());
  return group_by_id(groups, table.size());
}

std::vector<TypePtr> types_of(std::span<const Column> columns) {
  std::vector<TypePtr> types;
  for (const Column& column : columns) types.push_back(column.type);
  return types;
}

}  // namespace broadhead
