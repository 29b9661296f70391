#include "workers/object_maker.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <limits>

#include "kernels/calendar.h"
#include "kernels/decimal.h"
#include "kernels/error.h"
#include "kernels/utf8.h"
#include "workers/numpy_api.h"

namespace broadhead {
namespace {

namespace nb = nanobind;

nb::object import_name(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

nb::object new_ndarray(int dtype, npy_intp size) {
  return checked(PyArray_SimpleNew(1, &size, dtype));
}

int dtype_of(TypeId id) {
  switch (id) {
    case TypeId::Boolean: return NPY_BOOL;
    case TypeId::Byte: return NPY_INT8;
    case TypeId::Short: return NPY_INT16;
    case TypeId::Int: return NPY_INT32;
    case TypeId::Float: return NPY_FLOAT32;
    case TypeId::Double: return NPY_FLOAT64;
    default: return NPY_INT64;
  }
}

bool has_null(const Vector& values, int64_t start, int64_t size) {
  for (int64_t i = 0; values.valid && i < size; ++i) {
    if (!values.is_valid(start + i)) return true;
  }
  return false;
}

Value filler_for_null(const Type& type) {
  if (type.id == TypeId::Float) return Value::of(std::numeric_limits<float>::quiet_NaN());
  if (type.id == TypeId::Double) return Value::of(std::numeric_limits<double>::quiet_NaN());
  return Value::of(int64_t{0});
}

}  // namespace

nb::object user_defined_type(const Type& type) {
  if (is_variant(type)) {
    const nb::object variant = import_name("pyspark.sql.types", "VariantType")();
    return import_name("types", "SimpleNamespace")(
        nb::arg("serialize") = variant.attr("toInternal"),
        nb::arg("deserialize") = variant.attr("fromInternal"));
  }
  return import_name("pyspark.sql.types", "UserDefinedType")
      .attr("fromJson")(import_name("json", "loads")(type.user_defined));
}

ObjectMaker::ObjectMaker(TypePtr type, Style style, WallClock clock)
    : type_(std::move(type)), style_(style), clock_(clock) {
  import_c_interfaces();
  if (is_variant(*type_) || (!type_->user_defined.empty() && style_ == Style::Plain)) {
    deserialize_ = user_defined_type(*type_).attr("deserialize");
  }
  for (const Field& field : type_->fields) children_.emplace_back(field.type, style_, clock);
  if (type_->id == TypeId::Struct) {
    nb::list names;
    for (const Field& field : type_->fields) names.append(field.name);
    field_names_ = names;
    fields_attribute_ = checked(PyUnicode_InternFromString("__fields__"));
    class_ = import_name("pyspark.sql.types", "Row");
  } else if (type_->id == TypeId::Decimal) {
    class_ = import_name("decimal", "Decimal");
  } else if (style_ == Style::Pandas &&
             (type_->id == TypeId::Timestamp || type_->id == TypeId::TimestampNtz)) {
    class_ = import_name("pandas", "Timestamp");
  }
}

nb::object ObjectMaker::make(const Vector& values, int64_t row) const {
  if (!values.is_valid(row)) return nb::none();
  nb::object stored = make_stored(values, row);
  return deserialize_.is_valid() ? deserialize_(stored) : stored;
}

nb::object ObjectMaker::make_stored(const Vector& values, int64_t row) const {
  switch (type_->id) {
    case TypeId::Null: return nb::none();
    case TypeId::Boolean: return nb::bool_(values.data<bool>()[row]);
    case TypeId::Byte: return checked(PyLong_FromLong(values.data<int8_t>()[row]));
    case TypeId::Short: return checked(PyLong_FromLong(values.data<int16_t>()[row]));
    case TypeId::Int:
    case TypeId::YearMonthInterval: return checked(PyLong_FromLong(values.data<int32_t>()[row]));
    case TypeId::Long: return checked(PyLong_FromLongLong(values.data<int64_t>()[row]));
    case TypeId::Float: return checked(PyFloat_FromDouble(values.data<float>()[row]));
    case TypeId::Double: return checked(PyFloat_FromDouble(values.data<double>()[row]));
    case TypeId::Decimal: return class_(decimal_text({values.data<Int128>()[row], type_->scale}));
    case TypeId::String: {
      const Text text = values.data<Text>()[row];
      if (text.size() < 2 || !is_ascii(text)) {
        return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
      }
      nb::object string = checked(PyUnicode_New(std::ssize(text), 127));
      write_text(text, static_cast<char*>(PyUnicode_DATA(string.ptr())));
      return string;
    }
    case TypeId::Binary: {
      const Text bytes = values.data<Text>()[row];
      return nb::bytes(bytes.data(), bytes.size());
    }
    case TypeId::Date: {
      const CivilDate date = civil_from_days(values.data<int32_t>()[row]);
      return checked(PyDate_FromDate(date.year, date.month, date.day));
    }
    case TypeId::Timestamp:
    case TypeId::TimestampNtz: return make_datetime(values.data<int64_t>()[row]);
    case TypeId::DayTimeInterval: {
      const int64_t micros = values.data<int64_t>()[row];
      return checked(PyDelta_FromDSU(micros / kMicrosPerDay,
                                     micros % kMicrosPerDay / kMicrosPerSecond,
                                     micros % kMicrosPerSecond));
    }
    case TypeId::Array: return make_array(values.data<Segment>()[row]);
    case TypeId::Map: return make_map(values.data<Segment>()[row]);
    case TypeId::Struct: return make_struct(values.data<Segment>()[row]);
    case TypeId::CalendarInterval: break;
  }
  throw unsupported("a value of the type " + sql_name(*type_) + " in Python");
}

nb::object ObjectMaker::make_datetime(int64_t micros) const {
  const bool zoned = type_->id == TypeId::Timestamp;
  const int64_t wall = zoned ? clock_.to_wall(micros) : micros;
  const bool fold = zoned && clock_.to_utc(wall, false) != micros;
  const auto [year, month, day] = civil_from_days(days_from_micros(wall));
  const auto [hour, minute, second, microsecond] = time_of_day(wall);
  nb::object datetime = checked(
      PyDateTime_FromDateAndTimeAndFold(year, month, day, hour, minute, second, microsecond, fold));
  return class_.is_valid() ? class_(datetime) : datetime;
}

nb::object ObjectMaker::make_array(Segment elements) const {
  const ObjectMaker& maker = children_[0];
  const auto [columns, start, size] = elements;
  if (size == 0 && style_ == Style::Pandas) {
    return new_ndarray(maker.is_plain_number() ? dtype_of(maker.type_->id) : NPY_OBJECT, 0);
  }
  if (style_ == Style::Pandas) {
    const bool has_dtype =
        maker.is_plain_number() && (maker.type_->is_floating() || !has_null(*columns, start, size));
    return has_dtype ? maker.number_array(*columns, start, size)
                     : maker.object_array(*columns, start, size);
  }
  nb::object list = checked(PyList_New(size));
  for (int32_t i = 0; i < size; ++i) {
    PyList_SET_ITEM(list.ptr(), i, maker.make(*columns, start + i).release().ptr());
  }
  return list;
}

nb::object ObjectMaker::make_map(Segment entries) const {
  nb::dict dict;
  for (int32_t row = entries.start; row < entries.start + entries.size; ++row) {
    dict[children_[0].make(entries.columns[0], row)] = children_[1].make(entries.columns[1], row);
  }
  return std::move(dict);
}

nb::object ObjectMaker::make_struct(Segment row) const {
  if (style_ == Style::Plain) return make_row({row.columns, children_.size()}, row.start);
  nb::dict dict;
  for (size_t k = 0; k < children_.size(); ++k) {
    const nb::handle name = PyList_GET_ITEM(field_names_.ptr(), k);
    dict[name] = children_[k].make(row.columns[k], row.start);
  }
  return std::move(dict);
}

nb::object ObjectMaker::make_row(std::span<const Vector> fields, int64_t row) const {
  const nb::object values = checked(PyTuple_New(std::ssize(fields)));
  for (size_t k = 0; k < fields.size(); ++k) {
    PyTuple_SET_ITEM(values.ptr(), k, children_[k].make(fields[k], row).release().ptr());
  }
  // Row's own constructor and __setattr__ are Python, and would take most of the time.
  nb::object result = checked(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(class_.ptr()),
                                                  nb::make_tuple(values).ptr(), nullptr));
  if (PyObject_GenericSetAttr(result.ptr(), fields_attribute_.ptr(), field_names_.ptr()) < 0) {
    throw nb::python_error();
  }
  return result;
}

nb::object ObjectMaker::make_ndarray(const Column& column) const {
  if (is_plain_number()) return number_array(column, 0, column.size);
  const TypeId id = type_->id;
  if (id != TypeId::Timestamp && id != TypeId::TimestampNtz && id != TypeId::DayTimeInterval) {
    return object_array(column, 0, column.size);
  }
  const nb::object array = number_array(column, 0, column.size);
  auto* micros = static_cast<int64_t*>(PyArray_DATA(as_ndarray(array)));
  for (int64_t row = 0; row < column.size; ++row) {
    if (!column.is_valid(row)) {
      micros[row] = NPY_DATETIME_NAT;
    } else if (id == TypeId::Timestamp) {
      micros[row] = clock_.to_wall(micros[row]);
    }
  }
  return array.attr("view")(id == TypeId::DayTimeInterval ? "m8[us]" : "M8[us]");
}

nb::object ObjectMaker::number_array(const Vector& values, int64_t start, int64_t size) const {
  nb::object array = new_ndarray(dtype_of(type_->id), size);
  const Vector copy{.values = PyArray_DATA(as_ndarray(array)), .width = values.width};
  std::copy_n(values.data<char>() + start * values.width, size * values.width, copy.data<char>());
  const Value filler = filler_for_null(*type_);
  for (int64_t i = 0; values.valid && i < size; ++i) {
    if (!values.is_valid(start + i)) copy.set(i, filler);
  }
  return array;
}

nb::object ObjectMaker::object_array(const Vector& values, int64_t start, int64_t size) const {
  nb::object array = new_ndarray(NPY_OBJECT, size);
  auto** objects = static_cast<PyObject**>(PyArray_DATA(as_ndarray(array)));
  for (int64_t i = 0; i < size; ++i) objects[i] = make(values, start + i).release().ptr();
  return array;
}

bool ObjectMaker::is_plain_number() const {
  return type_->id == TypeId::Boolean || type_->is_integer() || type_->is_floating();
}

}  // namespace broadhead
