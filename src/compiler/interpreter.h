#pragma once

// Compiles by running the bytecode on what is known of its values. What is constant is computed
// now, and what varies by lane becomes instructions. Where a branch depends on the lane, or a value
// may have one type or another, the path forks; paths merge again when their values agree in type.

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "compiler/compilation.h"
#include "compiler/refusal.h"
#include "expr/inner_lanes.h"

namespace broadhead::compiler {

struct Path {
  Graph graph;  // the roots are the frames, outermost first
  BlockId block = 0;
  bool looped = false;       // it has just gone back to a loop's header
  std::vector<int> loops{};  // the versions of loop headers that it has passed
  // Models are working on a None that one of the lanes might hold, rather than one in the code.
  bool supposes_none = false;
  // Few lanes are expected here, so what does not compile marks them and refuses nothing.
  bool is_rare = false;
};

struct Arguments {
  Syms values;
  std::vector<PyObject*> keywords{};  // the names of the last values
};

class Interpreter {
 public:
  // `site` tells this program's lists and loops from those of the programs around it.
  // `outer` is where the user's code opened an inner program.
  Interpreter(Compilation& compilation, uint64_t site, Origin outer = {});

  // Compiles `callee(*arguments)`, whose result must be None or of type `result`.
  ProgramPtr run(const Sym& callee, const Syms& arguments, const Type* result);
  // The same with several outputs, for which `to_outputs` turns each result into registers.
  using ToOutputs = std::function<std::vector<Reg>(const Sym&)>;
  ProgramPtr run(const Sym& callee, const Syms& arguments, const std::vector<int>& widths,
                 ToOutputs to_outputs);

  Compilation& compilation;
  ProgramBuilder builder;
  Graph& graph() { return path_.graph; }

  // The inputs of an inner program, by register.
  std::map<Reg, InnerInput> inner_inputs;

  // values.cpp
  Reg to_register(const Sym& value, const Type* type);
  // Converts between the types of numbers as C does. None stays None.
  Sym convert(const Sym& value, const Type* type);
  Sym emit(KernelPtr kernel, std::vector<Reg> args, const Type* type, bool optional = false,
           const std::string& kernel_name = "", PyObject* exception = nullptr);
  // A lane that fails raises `exception`.
  Sym emit_raising(KernelPtr kernel, std::vector<Reg> args, const Type* type, bool optional,
                   const std::string& kernel_name, PyObject* exception);
  // The real Python object, if the value is a constant or a tuple, list or dict of constants.
  nb::object as_constant(const Sym& value);
  nb::object require_constant(const Sym& value);
  // The items of a sequence whose length is known.
  std::optional<Syms> static_items(const Sym& sequence);
  std::optional<Arguments> static_dict(const Sym& dict);
  Sym new_dict(const Arguments& entries);
  PyObject* python_type(const Sym& value);
  PyObject* model_class(const Sym& value);
  // Identifies the current operation, with the calls and unrolled loops around it.
  uint64_t site();
  // Where the user's code is now.
  Origin origin();

  // calls.cpp. Each completes the current operation, now or when the frame that it opens returns.
  void call(const Sym& callee, Arguments arguments);
  void load_attribute(const Sym& receiver, PyObject* name);
  void advance(const Sym& iterator);
  void give(const Sym& result);

  // paths.cpp
  // Sends the lanes that pass the test down a copy of the path, on which it runs `taken`.
  void fork(Exit test, Reg condition, const std::function<void()>& taken);
  // Runs `then` once for each way in which the first `count` values can be None or not.
  // With `to_type`, it also runs once for each type that a JSON value among them can have.
  void settle(Syms values, size_t count, const std::function<void(const Syms&)>& then,
              bool to_type = true);
  void raise(const Sym& exception);
  void raise(PyObject* type);
  // Leaves the lanes on this path to CPython. `why` reads as a refusal does.
  void give_up(std::string why = "");
  // False if that was already so.
  bool expect_few_lanes() { return !std::exchange(path_.is_rare, true); }

  // side_by_side.cpp
  // Runs the user's current loop with an inner lane for each round, if they are independent.
  bool run_side_by_side(const Sym& extent, const Sym& make_item);
  // Whether this is such a round, and it has taken the value for the end of an outer list.
  bool append_in_round(const Sym& list, const Sym& value);
  void note_read(const Layout& list);

 private:
  struct Round;
  struct Waiting {
    Path path;
    bool joins;
  };
  struct LoopVersion {
    Graph graph;
    std::vector<bool> varies;  // by leaf: whether it has a register that the edges write
    BlockId block;
    int id;
  };

  Object& frame() { return path_.graph[path_.graph.roots.back()]; }
  const Operation& operation() { return frame().code->operations[frame().position]; }
  void push(const Sym& value) { frame().items.push_back(value); }
  Sym pop();
  Syms pop(int count);
  void go_to(int position);
  void next() { go_to(frame().position + 1); }

  // interpreter.cpp
  void step();
  void move_values(const Operation& op);
  void access_variable(const Operation& op);
  void start_call(const Operation& op);
  void test(const Operation& op);
  void leave_frame(const Sym& result);
  std::string location();

  // calls.cpp
  void call_constant(PyObject* callee, Arguments arguments);
  bool fold(const Linked& linked, const Arguments& arguments);
  nb::object call_now(PyObject* function, const Arguments& arguments);
  void open_frame(const Sym& function, const Arguments& arguments, const Sym& constructed = {});
  void bind(const Code& code, const Object& function, const Arguments& arguments, Syms& locals);
  void store_attribute(const Sym& receiver, PyObject* name, const Sym& value);

  // paths.cpp
  void run_paths();
  void park();
  void attempt(const std::function<void()>& action);
  void on_copy(BlockId block, const std::function<void()>& action);
  bool may_catch();
  std::vector<int> position_key(Path& path, bool for_scheduling);

  // json_values.cpp. False if there is no JSON value to settle.
  bool settle_json(const Syms& values, size_t count, const std::function<void(const Syms&)>& then);

  // side_by_side.cpp
  bool may_run_side_by_side();
  bool ends_round();
  ProgramPtr finish_round();

  // merging.cpp
  std::vector<Path> merge(std::vector<Path> paths);
  Path merge_group(std::vector<Path> paths, const Syms& joined);
  // Whether the path goes on: if not, it has been joined to an earlier version.
  bool enter_loop(Path& path);
  void jump_to(Path& path, BlockId target, const Syms& leaves, const std::vector<bool>& varies);
  bool note_growing_lists(const Graph& left, const Graph& right);

  uint64_t site_;
  Origin outer_;
  Path path_;
  bool alive_ = true;
  std::vector<Reg> outputs_;
  ToOutputs to_outputs_;
  bool returns_ = false;
  BlockId marked_;
  std::map<std::vector<int>, std::vector<Waiting>> waiting_;
  std::map<std::vector<int>, std::vector<LoopVersion>> loops_;
  int loop_count_ = 0;
  Round* round_ = nullptr;
};

// As a refusal reads: "raises `KeyError`".
std::string raises_text(PyObject* type);
// How a callable or a type is named in a reason.
std::string display_name(Compilation& compilation, nb::handle object);

}  // namespace broadhead::compiler
