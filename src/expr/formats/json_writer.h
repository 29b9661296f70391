#pragma once

#include "expr/formats/json_document.h"
#include "expr/formats/scalar_text.h"

namespace broadhead {

void append_json_string(std::string& out, Text text);
// NaN and the infinities go in quotes.
void append_json_number(std::string& out, const Type& type, const Value& value);
// Without blanks, and with its strings and numbers spelled as Spark spells them.
void append_json_node(std::string& out, const JsonNode& node);

// The same on an arena, but a string is its content.
Text json_node_text(Arena& arena, const JsonNode& node);

// Immutable.
class JsonWriter {
 public:
  JsonWriter(const FileOptions& options, const Settings& settings);

  void append(std::string& out, Arena& scratch, const Type& type, const Value& value,
              int depth = 0) const;

 private:
  void append_array(std::string& out, Arena& scratch, const Type& type, Segment elements,
                    int depth) const;
  void append_object(std::string& out, Arena& scratch, const Type& type, Segment members,
                     int depth) const;

  ScalarText scalars_;
  bool omits_nulls_, is_pretty_;
};

}  // namespace broadhead
