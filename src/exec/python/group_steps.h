#pragma once

#include <optional>
#include <vector>

#include "kernels/group.h"
#include "workers/group_call.h"

namespace broadhead {

// Hands out groups that are in memory: as many at a time as one batch may hold, or one.
class GroupSteps {
 public:
  struct Side {
    Table rows;
    Grouping grouping;  // without an order, if each group's rows already lie together
  };

  // `keys` has a row for each group.
  GroupSteps(Batch keys, std::vector<Side> sides, const Settings& settings)
      : keys_(std::move(keys)), sides_(std::move(sides)), settings_(settings) {}

  std::optional<Groups> next();
  GroupSizes sizes() const;

 private:
  int64_t rows_in(int32_t first, int32_t end) const;
  Groups gather(int32_t first, int32_t end) const;

  const Batch keys_;
  const std::vector<Side> sides_;
  const Settings& settings_;
  int32_t next_ = 0;
};

int64_t byte_size(const Groups& groups);

}  // namespace broadhead
