#include "expr/marks.h"

#include <algorithm>

namespace broadhead {
namespace {

// A function that is compiled again has new origins.
constexpr size_t kMaxCauses = 256;

}  // namespace

void MarkTally::add(const MarkCause& cause, int64_t lanes) {
  if (lanes == 0) return;
  const auto known = std::ranges::find(entries_, cause, &Entry::cause);
  if (known != entries_.end()) {
    known->lanes += lanes;
  } else if (entries_.size() < kMaxCauses) {
    entries_.push_back({cause, lanes});
  }
}

void MarkTally::add(const MarkTally& other) {
  for (const Entry& entry : other.entries_) add(entry.cause, entry.lanes);
}

MarkCause MarkTally::commonest() const {
  return entries_.empty() ? MarkCause{}
                          : std::ranges::max_element(entries_, {}, &Entry::lanes)->cause;
}

}  // namespace broadhead
