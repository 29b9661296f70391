#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "exec/shuffle.h"
#include "workers/group_call.h"

namespace broadhead {

// Shuffles its inputs by key, and hands out many whole groups at a time.
class GroupOperator : public Operator {
 public:
  struct Side {
    OperatorPtr source;
    std::vector<Field> fields;  // of its columns: the keys, then what the function receives
  };

  using Apply = std::function<Batch(const Groups&)>;

  // `sites` are those of the functions that receive the groups.
  GroupOperator(std::vector<Side> sides, int key_count, std::vector<const UdfSite*> sites)
      : sides_(std::move(sides)), key_count_(key_count), sites_(std::move(sites)) {}

  int prepare(QueryContext& query) final;
  StreamPtr open(int partition, const TaskContext& task) final;

 private:
  class Partition;
  // What one task does with each set of groups.
  virtual Apply start(const TaskContext& task) const = 0;
  virtual bool runs_loops(const TaskContext& task) const = 0;

  std::vector<Side> sides_;
  int key_count_;
  std::vector<const UdfSite*> sites_;
  std::optional<Shuffle> shuffle_;
  int merged_ = 1;  // partitions of the shuffle in each of this operator's
};

}  // namespace broadhead
