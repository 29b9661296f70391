#pragma once

#include <string>
#include <vector>

#include "expr/formats/json_document.h"
#include "expr/formats/variant.h"

namespace broadhead {

// Writes one variant at a time, depth first.
class VariantBuilder {
 public:
  struct Container {
    size_t start, first_child;
  };

  // This thread's builder, emptied.
  static VariantBuilder& fresh();

  // The type must be one that `fits_variant` accepts.
  void append(const Type& type, const Value& value);
  void append(const JsonNode& node);
  void append(const Variant& variant);

  // Announce each child before it is appended. Keys must last until `finish`.
  Container open() const { return {bytes_.size(), children_.size()}; }
  void next_element();
  void next_member(Text key);
  void close(Container container, VariantForm form);

  // Null if an object had a key twice.
  Value finish(Arena& arena);

 private:
  struct Child {
    size_t start;
    Text key{};
    uint32_t id = 0;
  };

  void put(VariantTag tag, Int128 number = 0, int width = 0);
  void put_integer(int64_t number);
  void put_decimal(Decimal number);
  void put_text(VariantTag tag, Text text);
  void put_json_number(const JsonNode& node);
  uint32_t id_of(Text key);

  std::string bytes_, header_;
  std::vector<Child> children_;  // of the open containers
  std::vector<Text> keys_;
  std::vector<uint32_t> slots_;  // a hash table of ids, each plus one
  bool has_repeated_key_ = false;
};

// Structs and maps become objects only if `with_objects`.
bool fits_variant(const Type& type, bool with_objects);
// Null if an object has a key twice.
Value variant_from_json(Arena& arena, const JsonNode& node);

}  // namespace broadhead
