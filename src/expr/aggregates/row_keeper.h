#pragma once

#include "expr/aggregate.h"

namespace broadhead {

// An accumulator whose state is some of the rows that it was given. They are saved as a struct of
// arrays, and restored by giving them to `update`.
class RowKeeper : public Accumulator {
 public:
  bool keeps_rows() const final { return true; }
  Column save() const final;
  void restore(const Column& states, const int32_t* groups) final;

 protected:
  // Group g is rows [offsets[g], offsets[g + 1]).
  struct Kept {
    Batch args;
    std::vector<int32_t> offsets{0};
  };
  virtual Kept kept() const = 0;
};

}  // namespace broadhead
