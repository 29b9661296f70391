#include "expr/aggregates/row_keeper.h"

#include <numeric>

namespace broadhead {

Column RowKeeper::save() const {
  const auto [args, offsets] = kept();
  std::vector<Field> fields;
  std::vector<Column> arrays;
  for (const Column& arg : args.columns) {
    arrays.push_back(nest(array_type(arg.type), {arg}, offsets));
    fields.push_back({"", arrays.back().type});
  }
  std::vector<int32_t> one_each(offsets.size());
  std::iota(one_each.begin(), one_each.end(), 0);
  return nest(struct_type(std::move(fields)), std::move(arrays), one_each);
}

void RowKeeper::restore(const Column& states, const int32_t* groups) {
  Batch args;
  Column arrays;
  for (int k = 0; k < std::ssize(states.type->fields); ++k) {
    arrays = flatten(states, k);
    args.columns.push_back(flatten(arrays, 0));
  }
  args.rows = args.columns[0].size;
  std::vector<int32_t> owners;
  owners.reserve(args.rows);
  for (int64_t state = 0; state < states.size; ++state) {
    owners.insert(owners.end(), arrays.data<Segment>()[state].size, groups[state]);
  }
  if (args.rows != 0) update(args, owners.data());
}

}  // namespace broadhead
