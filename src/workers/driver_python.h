#pragma once

// What the pool needs from the driver's own interpreter. Each of these takes the GIL.

#include <string>
#include <vector>

#include "expr/udf.h"
#include "workers/channel.h"

namespace broadhead {

struct LaunchCommand {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value
};
LaunchCommand worker_command(int workers);

// The answer to a worker's `fetch`.
Packet answer_fetch(const Packet& fetch, const PythonFunction& function, int workers);
void apply_accumulator_updates(const std::string& updates);
// Runs a request in this process, and gives the packet that a worker would.
Packet run_in_driver(const Packet& request, const PythonFunction& function);
// A thread of this process that runs one `stream` or `loop`, and answers as a worker would.
Owner new_stream_thread(const PythonFunction& function);
Packet exchange_with_thread(const Owner& thread, const Packet& packet);

// One row as a Python tuple, cut to a sane length.
std::string describe_row(const Batch& batch, int64_t row);
std::string signal_name(int signal);

}  // namespace broadhead
