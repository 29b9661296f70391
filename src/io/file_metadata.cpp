#include "io/file_metadata.h"

namespace broadhead {
namespace {

// As in Java's URIs.
std::string escaped_path(const std::string& path) {
  std::string escaped;
  for (const unsigned char c : path) {
    if (c > ' ' && Text("\"#%<>?[\\]^`{|}").find(c) == Text::npos) {
      escaped += c;
    } else {
      escaped += {'%', "0123456789ABCDEF"[c >> 4], "0123456789ABCDEF"[c & 15]};
    }
  }
  return escaped;
}

template <class Describe>
Column column_of(const TypePtr& type, const std::vector<DataFile>& files, Describe describe) {
  Column column = new_column(type, std::ssize(files));
  Arena arena;
  for (int64_t row = 0; const DataFile& file : files) column.set(row++, describe(arena, file));
  column.heap = arena.release();
  return column;
}

Value uri(Arena& arena, const Location& place, const char* local_scheme) {
  const std::string text =
      place.is_local() ? local_scheme + escaped_path(place.text()) : place.text();
  return Value::of(copy_text(arena, text));
}

}  // namespace

Column file_uris(const std::vector<DataFile>& files) {
  return column_of(type_of(TypeId::String), files, [](Arena& arena, const DataFile& file) {
    return uri(arena, file.location, "file://");
  });
}

const TypePtr& file_metadata_type() {
  using enum TypeId;
  static const TypePtr type = struct_type({{"file_path", type_of(String), false},
                                           {"file_name", type_of(String), false},
                                           {"file_size", type_of(Long), false},
                                           {"file_block_start", type_of(Long), false},
                                           {"file_block_length", type_of(Long), false},
                                           {"file_modification_time", type_of(Timestamp), false}});
  return type;
}

Column file_metadata(const std::vector<DataFile>& files) {
  return column_of(file_metadata_type(), files, [](Arena& arena, const DataFile& file) {
    const Value path = uri(arena, file.location, "file:"), size = Value::of(file.size);
    const Text name = path.as<Text>().substr(path.as<Text>().rfind('/') + 1);
    // Spark keeps the time in milliseconds.
    const Value modified = Value::of(file.modified_micros / 1000 * 1000);
    const Segment row = new_segment(arena, *file_metadata_type(), 1);
    for (int k = 0; const Value& field :
                    {path, Value::of(name), size, Value::of(int64_t{0}), size, modified}) {
      row.columns[k++].set(0, field);
    }
    return Value::of(row);
  });
}

}  // namespace broadhead
