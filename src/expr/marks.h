#pragma once

// Why lanes were left to CPython, in terms of the user's code.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/kernel.h"

namespace broadhead {

// The expression of a Python function that an instruction was compiled from.
struct Origin {
  std::string file{};  // empty for the conversion of an argument or a result
  int line = 0, column = 0, end_line = 0, end_column = 0;
  std::string kernel{};
  std::string failure{};  // what it means if a lane stops here, if known: "raises `KeyError`"
};
using OriginPtr = std::shared_ptr<const Origin>;

struct MarkCause {
  OriginPtr origin{};
  std::string_view what{};  // a literal, or the origin's `failure`

  bool operator==(const MarkCause&) const = default;
};

class MarkTally {
 public:
  struct Entry {
    MarkCause cause;
    int64_t lanes;
  };

  void add(const MarkCause& cause, int64_t lanes);
  void add(const MarkTally& other);
  const std::vector<Entry>& entries() const { return entries_; }
  MarkCause commonest() const;

 private:
  std::vector<Entry> entries_;
};

// The state of a kernel that gives up a lane because one of its inner lanes was marked.
struct InnerMarks : KernelState {
  MarkCause cause;
};

}  // namespace broadhead
