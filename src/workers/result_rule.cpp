#include "workers/result_rule.h"

#include <nanobind/stl/string.h>

#include <limits>

#include "kernels/calendar.h"
#include "kernels/error.h"
#include "kernels/exact_number.h"
#include "workers/numpy_api.h"
#include "workers/object_maker.h"

namespace broadhead {
namespace {

namespace nb = nanobind;

constexpr Py_ssize_t kMaxShownLength = 200;

std::string shown(nb::handle object) {
  const nb::str text = nb::repr(object);
  if (PyUnicode_GET_LENGTH(text.ptr()) <= kMaxShownLength) return nb::cast<std::string>(text);
  return nb::cast<std::string>(checked(PyUnicode_Substring(text.ptr(), 0, kMaxShownLength))) +
         "...";
}

bool is_instance(nb::handle object, const char* module, const char* name) {
  return nb::isinstance(object, nb::module_::import_(module).attr(name));
}

// By name, since pandas is imported only for the functions that use it.
bool is_pandas_missing(nb::handle object) {
  const std::string_view name = Py_TYPE(object.ptr())->tp_name;
  return name == "NaTType" || name == "NAType";
}

bool is_text(nb::handle object) {
  PyObject* raw = object.ptr();
  return PyUnicode_Check(raw) || PyBytes_Check(raw) || PyByteArray_Check(raw);
}

bool is_mapping(nb::handle object) {
  return PyDict_Check(object.ptr()) || nb::hasattr(object, "keys");
}

// A NumPy scalar as Python's own, and anything else as it is.
nb::object unboxed(nb::handle object) {
  PyObject* raw = object.ptr();
  if (PyArray_IsScalar(raw, Datetime)) return object.attr("astype")("M8[us]").attr("item")();
  if (PyArray_IsScalar(raw, Timedelta)) return object.attr("astype")("m8[us]").attr("item")();
  if (PyArray_IsScalar(raw, Generic) || PyArray_IsZeroDim(raw)) return object.attr("tolist")();
  return nb::borrow(object);
}

Checked<int64_t> micros_of_timedelta(PyObject* delta) {
  return micros_from_days(PyDateTime_DELTA_GET_DAYS(delta),
                          PyDateTime_DELTA_GET_SECONDS(delta) * kMicrosPerSecond +
                              PyDateTime_DELTA_GET_MICROSECONDS(delta));
}

int64_t wall_micros_of(PyObject* date) {
  const int64_t midnight =
      kMicrosPerDay * days_from_civil({PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
                                       PyDateTime_GET_DAY(date)});
  if (!PyDateTime_Check(date)) return midnight;
  return midnight +
         micros_of({PyDateTime_DATE_GET_HOUR(date), PyDateTime_DATE_GET_MINUTE(date),
                    PyDateTime_DATE_GET_SECOND(date), PyDateTime_DATE_GET_MICROSECOND(date)});
}

Value copy_utf8(nb::handle string, Arena& arena) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return Value::of(copy_text(arena, Text(bytes, size)));
}

int32_t segment_length(nb::handle items) {
  const size_t size = nb::len(items);
  if (size > std::numeric_limits<int32_t>::max()) {
    throw unsupported("a collection of more than 2,147,483,647 elements");
  }
  return static_cast<int32_t>(size);
}

}  // namespace

ResultRule::ResultRule(Field field, Origin origin, WallClock clock, std::string subject)
    : field_(std::move(field)),
      origin_(origin),
      clock_(clock),
      subject_(std::move(subject)),
      name_(nb::cast(field_.name)) {
  import_c_interfaces();
  if (!type().user_defined.empty() && origin != Origin::Arrow) {
    serialize_ = user_defined_type(type()).attr("serialize");
    origin = Origin::Plain;  // a NaN inside a vector is part of the vector
  }
  for (Field child : type().fields) {
    if (type().id != TypeId::Struct) child.name = field_.name;
    if (type().id == TypeId::Map && children_.empty()) child.nullable = false;
    children_.emplace_back(std::move(child), origin, clock, subject_);
  }
}

void ResultRule::reject(nb::handle object) const {
  const std::string message = subject_ + " " + shown(object) + ", which does not fit the type " +
                              sql_name(type()) + (field_.nullable ? "" : " NOT NULL") +
                              (field_.name.empty() ? "" : " of `" + field_.name + "`");
  throw nb::value_error(message.c_str());
}

Value ResultRule::null(nb::handle object) const {
  if (!field_.nullable) reject(object);
  return {};
}

Value ResultRule::convert(nb::handle object, Arena& arena) const {
  try {
    return convert_any(object, arena);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_MemoryError) || !error.matches(PyExc_Exception)) throw;
  }
  reject(object);
}

void ResultRule::convert_into(nb::handle object, const Vector& to, int64_t at, Arena& arena) const {
  // Most results already are what was declared.
  PyObject* raw = object.ptr();
  const TypeId id = serialize_.is_valid() ? TypeId::Null : type().id;
  if (id == TypeId::String && PyUnicode_CheckExact(raw) && PyUnicode_IS_COMPACT_ASCII(raw)) {
    const Text text(static_cast<const char*>(PyUnicode_DATA(raw)), PyUnicode_GET_LENGTH(raw));
    char* const copy = arena.allocate<char>(text.size());
    to.data<Text>()[at] = {copy, write_text(text, copy)};
  } else if (id == TypeId::Double && PyFloat_CheckExact(raw) &&
             !std::isnan(PyFloat_AS_DOUBLE(raw))) {
    to.data<double>()[at] = PyFloat_AS_DOUBLE(raw);
  } else {
    to.set(at, convert(object, arena));
  }
}

Value ResultRule::convert_any(nb::handle object, Arena& arena) const {
  if (object.is_none()) return null(object);
  PyObject* raw = object.ptr();
  const bool is_common = PyUnicode_CheckExact(raw) || PyLong_CheckExact(raw) || PyFloat_Check(raw);
  const nb::object plain = is_common ? nb::borrow(object) : unboxed(object);
  const bool is_nan = PyFloat_Check(plain.ptr()) && std::isnan(PyFloat_AS_DOUBLE(plain.ptr()));
  if ((is_nan && origin_ == Origin::Pandas) ||
      (!is_common && (plain.is_none() || is_pandas_missing(plain)))) {
    return null(object);
  }
  // A pandas function receives a user-defined type as it is stored, and may give it back so.
  const bool is_stored = origin_ == Origin::Pandas && (PyDict_Check(raw) || PyArray_Check(raw));
  if (serialize_.is_valid() && !is_stored) return convert_stored(serialize_(object), arena);
  // As a double, a float32 would show digits that it never had.
  const bool keep_boxed =
      type().id == TypeId::String && !is_common && PyArray_IsScalar(raw, Floating);
  return convert_stored(keep_boxed ? object : nb::handle(plain), arena);
}

Value ResultRule::convert_stored(nb::handle object, Arena& arena) const {
  switch (type().id) {
    case TypeId::Boolean:
      if (!PyBool_Check(object.ptr())) reject(object);
      return Value::of(object.is(Py_True));
    case TypeId::Byte:
    case TypeId::Short:
    case TypeId::Int:
    case TypeId::Long:
    case TypeId::Float:
    case TypeId::Double:
    case TypeId::YearMonthInterval: return to_number(object);
    case TypeId::Decimal: return to_decimal(object);
    case TypeId::String: return to_string(object, arena);
    case TypeId::Binary: return to_binary(object, arena);
    case TypeId::Date:
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
    case TypeId::DayTimeInterval: return to_time(object);
    case TypeId::Array: return to_array(object, arena);
    case TypeId::Map: return to_map(object, arena);
    case TypeId::Struct: return to_struct(object, arena);
    case TypeId::Null:
    case TypeId::CalendarInterval: break;
  }
  reject(object);
}

Value ResultRule::to_number(nb::handle object) const {
  const auto narrowed = [&](auto number) {
    if (number == -1 && PyErr_Occurred()) throw nb::python_error();
    return with_number_slot(type().id, [&](auto slot) {
      if (!narrow_number(number, slot)) reject(object);
      return Value::of(slot);
    });
  };
  PyObject* raw = object.ptr();
  if (PyFloat_Check(raw)) return narrowed(PyFloat_AS_DOUBLE(raw));
  if (PyLong_Check(raw)) {
    return type().is_floating() ? narrowed(PyLong_AsDouble(raw))
                                : narrowed(int64_t{PyLong_AsLongLong(raw)});
  }
  if (!is_instance(object, "numbers", "Number")) reject(object);
  const double rounded = PyFloat_AsDouble(raw);
  if (rounded == -1 && PyErr_Occurred()) throw nb::python_error();
  if (std::isnan(rounded) && origin_ == Origin::Pandas) return null(object);
  if (std::isinf(rounded) && !object.equal(nb::float_(rounded))) reject(object);
  if (type().is_floating() || !(std::abs(rounded) <= 0x1p63)) return narrowed(rounded);
  const nb::object whole = checked(PyNumber_Long(raw));
  if (!object.equal(whole)) reject(object);
  return narrowed(int64_t{PyLong_AsLongLong(whole.ptr())});
}

Value ResultRule::to_decimal(nb::handle object) const {
  const nb::object unscaled = nb::module_::import_("broadhead.worker.decimals")
                                  .attr("unscaled")(object, type().precision, type().scale);
  if (unscaled.is_none()) return null(object);
  const Int128 high = nb::cast<int64_t>(unscaled >> nb::int_(64));
  return Value::of(high << 64 | PyLong_AsUnsignedLongLongMask(unscaled.ptr()));
}

Value ResultRule::to_string(nb::handle object, Arena& arena) const {
  PyObject* raw = object.ptr();
  if (PyUnicode_Check(raw)) return copy_utf8(object, arena);
  if (PyBool_Check(raw)) return Value::of(Text(raw == Py_True ? "true" : "false"));
  // What is left out would read b'...' or <generator object at 0x...>.
  const bool is_readable = PyNumber_Check(raw) || PyDelta_Check(raw) ||
                           Py_TYPE(raw)->tp_str != PyBaseObject_Type.tp_str ||
                           is_instance(object, "collections.abc", "Collection");
  if (is_text(object) || PyMemoryView_Check(raw) || !is_readable) reject(object);
  return copy_utf8(nb::str(object), arena);
}

Value ResultRule::to_binary(nb::handle object, Arena& arena) const {
  PyObject* raw = object.ptr();
  if (!PyBytes_Check(raw) && !PyByteArray_Check(raw) && !PyMemoryView_Check(raw)) reject(object);
  const auto bytes = nb::borrow<nb::bytes>(checked(PyBytes_FromObject(raw)));
  return Value::of(copy_text(arena, Text(bytes.c_str(), bytes.size())));
}

Value ResultRule::to_time(nb::handle object) const {
  PyObject* raw = object.ptr();
  if (type().id == TypeId::DayTimeInterval) {
    if (!PyDelta_Check(raw)) reject(object);
    const Checked<int64_t> micros = micros_of_timedelta(raw);
    if (!micros.ok()) reject(object);
    return Value::of(micros.value);
  }
  if (!PyDate_Check(raw)) reject(object);
  const bool has_time = PyDateTime_Check(raw);
  if (has_time && type().id != TypeId::Date && PyDateTime_DATE_GET_TZINFO(raw) != Py_None) {
    if (const nb::object offset = object.attr("utcoffset")(); !offset.is_none()) {
      if (type().id == TypeId::TimestampNtz) reject(object);
      return Value::of(wall_micros_of(raw) - micros_of_timedelta(offset.ptr()).value);
    }
  }
  return from_wall_clock(wall_micros_of(raw), has_time && PyDateTime_DATE_GET_FOLD(raw));
}

Value ResultRule::from_wall_clock(int64_t micros, bool later) const {
  if (type().id == TypeId::Date) return Value::of(days_from_micros(micros));
  if (type().id != TypeId::Timestamp) return Value::of(micros);
  // PySpark reads a repeated hour from pandas as standard time, which is the later one.
  return Value::of(clock_.to_utc(micros, later || origin_ == Origin::Pandas));
}

Value ResultRule::to_array(nb::handle object, Arena& arena) const {
  nb::object items = nb::borrow(object);
  if (!PyList_CheckExact(object.ptr()) && !PyArray_CheckExact(object.ptr())) {
    if (is_text(object) || PyDict_Check(object.ptr()) || nb::hasattr(object, "columns")) {
      reject(object);
    }
    items = nb::hasattr(object, "tolist") ? object.attr("tolist")()
                                          : checked(PySequence_List(object.ptr()));
  }
  const Segment elements = new_segment(arena, type(), segment_length(items));
  children_[0].convert_all(items, elements.columns[0], 0, arena);
  return Value::of(elements);
}

Value ResultRule::to_map(nb::handle object, Arena& arena) const {
  if (is_text(object)) reject(object);
  // pandas and Arrow hold a map as a list of pairs.
  const nb::object pairs = is_mapping(object) ? object.attr("items")() : nb::borrow(object);
  const nb::object list = checked(PySequence_List(pairs.ptr()));
  const Segment entries = new_segment(arena, type(), segment_length(list));
  for (int32_t i = 0; i < entries.size; ++i) {
    PyObject* pair = PyList_GET_ITEM(list.ptr(), i);
    if (!PyTuple_Check(pair) || PyTuple_GET_SIZE(pair) != 2) reject(object);
    for (int k = 0; k < 2; ++k) {
      entries.columns[k].set(i, children_[k].convert(PyTuple_GET_ITEM(pair, k), arena));
    }
  }
  return Value::of(entries);
}

// An object with none of the fields is a mistake, not a struct of nulls.
nb::object ResultRule::attributes_of(nb::handle object) const {
  nb::dict attributes;
  for (const ResultRule& child : children_) {
    if (nb::hasattr(object, child.name_)) attributes[child.name_] = object.attr(child.name_);
  }
  if (attributes.empty() || is_text(object)) reject(object);
  return std::move(attributes);
}

Value ResultRule::to_struct(nb::handle object, Arena& arena) const {
  PyObject* raw = object.ptr();
  const Segment row = new_segment(arena, type(), 1);
  if (PyTuple_Check(raw) || PyList_Check(raw)) {
    if (nb::len(object) != children_.size()) reject(object);
    for (size_t k = 0; k < children_.size(); ++k) {
      const nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(raw, k));
      row.columns[k].set(0, children_[k].convert(item, arena));
    }
    return Value::of(row);
  }
  nb::object fields = nb::borrow(object);
  if (!PyDict_Check(raw)) {
    fields = is_mapping(object) ? nb::handle(&PyDict_Type)(object) : attributes_of(object);
  }
  for (size_t k = 0; k < children_.size(); ++k) {
    PyObject* item = PyDict_GetItemWithError(fields.ptr(), children_[k].name_.ptr());
    if (!item && PyErr_Occurred()) throw nb::python_error();
    row.columns[k].set(0, children_[k].convert(nb::borrow(item ? item : Py_None), arena));
  }
  return Value::of(row);
}

}  // namespace broadhead
