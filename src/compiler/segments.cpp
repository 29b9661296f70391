// Intrinsics on segments: Spark's arrays, maps and structs, and the values of a Series.

#include <algorithm>

#include "compiler/inner_programs.h"
#include "compiler/intrinsics.h"
#include "compiler/sequences.h"
#include "kernels/scalar_kernel.h"
#include "kernels/slot_width.h"
#include "kernels/structs.h"

namespace broadhead::compiler {
namespace {

const Type* column_type(Interpreter& in, const Sym& segment, int column) {
  return in.compilation.intern(segment.type->fields.at(column).type);
}

int column_number(Interpreter& in, const Sym& number) {
  return nb::cast<int>(in.require_constant(number));
}

void segment_size(Interpreter& in, const Syms& args) {
  in.give(in.emit(scalar_kernel([](Segment segment) { return int64_t{segment.size}; }),
                  {args[0].index}, int_type()));
}

void segment_column(Interpreter& in, const Syms& args) {
  const int column = column_number(in, args[1]);
  const TypePtr type = array_type(in.compilation.shared(column_type(in, args[0], column)));
  const auto narrow = [=](Segment segment) {
    return Segment{segment.columns + column, segment.start, segment.size};
  };
  in.give(in.emit(scalar_kernel(narrow), {args[0].index}, in.compilation.intern(type)));
}

void segment_item(Interpreter& in, const Syms& args) {
  const int column = column_number(in, args[2]);
  const auto load = [=](Segment segment, int64_t position) {
    return element_of(segment, static_cast<int32_t>(position), column);
  };
  in.give(in.emit(scalar_kernel(load), {args[0].index, in.to_register(args[1], int_type())},
                  column_type(in, args[0], column), true));
}

void make_struct(Interpreter& in, const Syms& args) {
  const Type* type = in.compilation.type_from(in.require_constant(args[0]));
  std::vector<Reg> fields;
  for (const Field& field : type->fields) {
    fields.push_back(in.to_register(args.at(fields.size() + 1), in.compilation.intern(field.type)));
  }
  in.give(in.emit(struct_kernel(), std::move(fields), type));
}

void make_segment(Interpreter& in, const Syms& args) {
  const Type* type = in.compilation.type_from(in.require_constant(args[0]));
  const auto make = [type = in.compilation.shared(type)](Arena& arena,
                                                         int64_t size) -> Checked<Segment> {
    if (size < 0 || size > (1 << 30)) return Outcome::GiveUp;
    return new_segment(arena, *type, static_cast<int32_t>(size));
  };
  in.give(in.emit(scalar_kernel(make), {in.to_register(args[1], int_type())}, type));
}

void set_segment_item(Interpreter& in, const Syms& args) {
  const int column = column_number(in, args[2]);
  const Type* type = column_type(in, args[0], column);
  KernelPtr store = with_slot_width(type->slot_width(), [=]<class Slot>(Slot) {
    return scalar_kernel([=](Segment segment, int64_t position, Row row) {
      const Vector& values = segment.columns[column];
      values.data<Slot>()[segment.start + position] = row.get<Slot>(2);
      if (values.valid && row.is_null(2) == values.is_valid(segment.start + position)) {
        values.set_valid(segment.start + position, !row.is_null(2));
      }
      return true;
    });
  });
  in.emit(std::move(store),
          {args[0].index, in.to_register(args[1], int_type()), in.to_register(args[3], type)},
          bool_type());
  in.give(Sym::none());
}

void element(Interpreter& in, const Syms& args) {
  const InnerInput input{InnerInput::Source::Element, in.inner_inputs.at(args[0].index).arg};
  in.give(inner_input(in, input, column_type(in, args[0], 0), args[1].object == Py_True));
}

void position(Interpreter& in, const Syms&) {
  const Sym narrow =
      inner_input(in, {InnerInput::Source::Position}, type_of(TypeId::Int).get(), false);
  in.give(in.convert(narrow, int_type()));
}

void each(Interpreter& outer, const Syms& args) {
  const Type* result = outer.compilation.type_from(outer.require_constant(args[2]));
  const Type* type = outer.compilation.intern(array_type(outer.compilation.shared(result)));
  InnerProgram inner(outer, args[0], {args[1]});
  outer.give(inner.emit(*inner.interpreter.run(inner.copies[0], {}, result), type,
                        InnerProgram::outputs_of(*result)));
}

// The inner program writes the list's columns. A pass that changes the layout is thrown away.
void collect(Interpreter& outer, const Syms& args) {
  Layout& layout = outer.compilation.layout(outer.site());
  const std::vector<int> widths = layout.widths();
  InnerProgram inner(outer, args[0], {args[1]});
  const auto as_cells = [&](const Sym& item) { return to_cells(inner.interpreter, layout, item); };
  const ProgramPtr body = inner.interpreter.run(inner.copies[0], {}, widths, as_cells);
  const Sym columns = inner.emit(*body, args[0].type, InnerProgram::outputs_of(layout));
  const auto as_list = [count = static_cast<int32_t>(widths.size())](Arena& arena, Segment rows) {
    return new (arena.allocate<List>(1))
        List{const_cast<Vector*>(rows.columns), rows.start, rows.size, 0, count};
  };
  outer.give(
      list_value(outer.emit(scalar_kernel(as_list), {columns.index}, int_type()).index, layout));
}

}  // namespace

void add_segment_intrinsics(Intrinsics& intrinsics) {
  intrinsics.insert({
      {"segment_size", {segment_size}},
      {"segment_column", {segment_column}},
      {"segment_item", {segment_item}},
      {"new_segment", {make_segment}},
      {"new_struct", {make_struct}},
      {"set_segment_item", {set_segment_item}},
      {"each", {each}},
      {"collect", {collect}},
      {"element", {element}},
      {"position", {position}},
  });
}

}  // namespace broadhead::compiler
