#include "workers/driver_python.h"

#include <nanobind/stl/string.h>

#include "compiler/python_owner.h"
#include "workers/python_packet.h"
#include "workers/python_values.h"

namespace broadhead {
namespace {

namespace nb = nanobind;

// Gives `action` the module `broadhead.worker.driver`, and lets no Python object out.
template <class Action>
auto with_python(Action action) {
  // An unfinished query is dropped as Python shuts down, when taking the GIL would end the thread.
  if (!Py_IsInitialized()) throw Error(ErrorKind::Cancelled, "", "Python is shutting down.");
  const nb::gil_scoped_acquire gil;
  try {
    return action(nb::module_::import_("broadhead.worker.driver"));
  } catch (const nb::python_error& error) {
    throw Error(ErrorKind::Python, "", error.what());
  }
}

}  // namespace

LaunchCommand worker_command(int workers) {
  return with_python([&](nb::handle driver) {
    const nb::object command = driver.attr("worker_command")(workers);
    return LaunchCommand{words_from_python(command[0]), words_from_python(command[1])};
  });
}

Packet answer_fetch(const Packet& fetch, const PythonFunction& function, int workers) {
  return with_python([&](nb::handle driver) {
    return packet_from_python(
        driver.attr("answer_fetch")(packet_to_python(fetch), held(function.snapshot), workers));
  });
}

void apply_accumulator_updates(const std::string& updates) {
  with_python([&](nb::handle driver) {
    driver.attr("apply_accumulator_updates")(nb::bytes(updates.data(), updates.size()));
  });
}

Packet run_in_driver(const Packet& request, const PythonFunction& function) {
  return with_python([&](nb::handle driver) {
    return packet_from_python(
        driver.attr("run_here")(packet_to_python(request), held(function.snapshot)));
  });
}

Owner new_stream_thread(const PythonFunction& function) {
  return with_python(
      [&](nb::handle driver) { return own(driver.attr("StreamThread")(held(function.snapshot))); });
}

Packet exchange_with_thread(const Owner& thread, const Packet& packet) {
  return with_python([&](nb::handle) {
    return packet_from_python(held(thread).attr("answer")(packet_to_python(packet)));
  });
}

std::string describe_row(const Batch& batch, int64_t row) {
  return with_python([&](nb::handle driver) {
    nb::list values;
    for (const Column& column : batch.columns) values.append(to_python(slice(column, row, 1))[0]);
    return nb::cast<std::string>(driver.attr("brief")(nb::tuple(values)));
  });
}

std::string signal_name(int signal) {
  return with_python(
      [&](nb::handle driver) { return nb::cast<std::string>(driver.attr("signal_name")(signal)); });
}

}  // namespace broadhead
