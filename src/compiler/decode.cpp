#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>

#include "compiler/code.h"
#include "compiler/refusal.h"

namespace broadhead::compiler {
namespace {

constexpr int kMinor = PY_MINOR_VERSION;
constexpr int kNewestKnownMinor = 14;
// Far past any real argument or offset, and small enough that sums of them do not overflow.
constexpr int kMaxNumber = 1 << 28;

// Instructions that need no argument of their own, or pass it on as it is.
const std::unordered_map<std::string_view, Opcode> kPlain = {
    {"NOP", Opcode::Nop},
    {"NOT_TAKEN", Opcode::Nop},
    {"RESUME", Opcode::Nop},
    {"PRECALL", Opcode::Nop},
    {"COPY_FREE_VARS", Opcode::Nop},
    {"PUSH_NULL", Opcode::PushNull},
    {"POP_TOP", Opcode::Pop},
    {"POP_ITER", Opcode::Pop},
    {"COPY", Opcode::Copy},
    {"SWAP", Opcode::Swap},
    {"LOAD_FAST", Opcode::LoadLocal},
    {"LOAD_FAST_CHECK", Opcode::LoadLocal},
    {"LOAD_FAST_BORROW", Opcode::LoadLocal},
    {"LOAD_CLOSURE", Opcode::LoadLocal},
    {"STORE_FAST", Opcode::StoreLocal},
    {"DELETE_FAST", Opcode::DeleteLocal},
    {"MAKE_CELL", Opcode::MakeCell},
    {"LOAD_DEREF", Opcode::LoadCell},
    {"STORE_DEREF", Opcode::StoreCell},
    {"BUILD_TUPLE", Opcode::BuildTuple},
    {"BUILD_LIST", Opcode::BuildList},
    {"SET_FUNCTION_ATTRIBUTE", Opcode::SetFunctionPart},
    {"IS_OP", Opcode::Is},
    {"TO_BOOL", Opcode::Truth},
    {"RETURN_VALUE", Opcode::Return},
    {"YIELD_VALUE", Opcode::Yield},
    {"RETURN_GENERATOR", Opcode::StartGenerator},
    {"RERAISE", Opcode::Raise},
    {"PUSH_EXC_INFO", Opcode::EnterHandler},
    {"POP_EXCEPT", Opcode::LeaveHandler},
};

struct Function {
  const char* name;
  int arity;
};

// Instructions that are a call of a function on the top of the stack.
const std::unordered_map<std::string_view, Function> kFunctions = {
    {"UNARY_POSITIVE", {"pos", 1}},         {"UNARY_NEGATIVE", {"neg", 1}},
    {"UNARY_INVERT", {"invert", 1}},        {"UNARY_NOT", {"not_", 1}},
    {"BINARY_SUBSCR", {"getitem", 2}},      {"BINARY_SLICE", {"get_slice", 3}},
    {"GET_ITER", {"iterate", 1}},           {"LIST_TO_TUPLE", {"to_tuple", 1}},
    {"FORMAT_SIMPLE", {"format_value", 1}}, {"FORMAT_WITH_SPEC", {"format_value", 2}},
};
const std::unordered_map<std::string_view, Function> kStatements = {
    {"STORE_SUBSCR", {"store_item", 3}},
    {"STORE_SLICE", {"store_slice", 4}},
    {"DELETE_SUBSCR", {"delitem", 2}},
};
// These add the top of the stack to the collection that their argument points at.
const std::unordered_map<std::string_view, Function> kAdditions = {
    {"LIST_APPEND", {"list_append", 1}}, {"LIST_EXTEND", {"list_extend", 1}},
    {"SET_ADD", {"set_add", 1}},         {"SET_UPDATE", {"update", 1}},
    {"DICT_UPDATE", {"update", 1}},      {"DICT_MERGE", {"merge_keywords", 1}},
    {"MAP_ADD", {"map_add", 2}},
};
// These take as many values as their argument says, times `arity`.
const std::unordered_map<std::string_view, Function> kBuilders = {
    {"BUILD_SET", {"build_set", 1}},
    {"BUILD_MAP", {"build_map", 2}},
    {"BUILD_STRING", {"build_string", 1}},
    {"BUILD_SLICE", {"build_slice", 1}},
};
const std::unordered_map<std::string_view, const char*> kRefusals = {
    {"STORE_GLOBAL", "assigns a global variable"},
    {"BEFORE_WITH", "has a `with` statement"},
    {"LOAD_SPECIAL", "has a `with` statement"},
    {"LOAD_BUILD_CLASS", "defines a class"},
};

class Decoder {
 public:
  Decoder(Code& code, nb::handle operators)
      : code_(code),
        operators_(operators),
        constants_(code.object.attr("co_consts")),
        names_(code.object.attr("co_names")) {}

  void run() {
    const nb::bytes bytecode(code_.object.attr("co_code"));
    const auto* bytes = static_cast<const uint8_t*>(bytecode.data());
    const auto units = static_cast<int>(bytecode.size() / 2);
    const nb::list opnames(nb::module_::import_("opcode").attr("opname"));
    first_operation_.resize(units + 1);
    for (int arg = 0; offset_ < units; offset_ = next_offset_) {
      first_operation_[offset_] = size();
      // Cache entries read as opcode 0.
      for (next_offset_ = offset_ + 1; next_offset_ < units && !bytes[2 * next_offset_];) {
        ++next_offset_;
      }
      const nb::str name(opnames[bytes[2 * offset_]]);
      if (arg >= kMaxNumber >> 8) throw malformed_bytecode();
      arg = arg << 8 | bytes[2 * offset_ + 1];
      if (name.c_str() == std::string_view("EXTENDED_ARG")) continue;
      translate(name.c_str(), arg);
      arg = 0;
    }
    refuse("runs past its end");
    for (Operation& operation : code_.operations) {
      if (operation.target >= 0) operation.target = operation_at(operation.target);
    }
    read_exception_table();
  }

 private:
  int size() const { return static_cast<int>(code_.operations.size()); }

  int operation_at(int offset) const {
    if (offset >= std::ssize(first_operation_)) throw malformed_bytecode();
    return first_operation_[offset];
  }

  void emit(Opcode opcode, int arg = 0, nb::handle object = {}) {
    if (uses_local(opcode) && arg >= code_.local_count) throw malformed_bytecode();
    if (object) code_.kept.push_back(nb::borrow(object));
    code_.operations.push_back({opcode, arg, object.ptr(), offset_});
  }
  void constant(nb::handle object) { emit(Opcode::Constant, 0, object); }
  void apply(const char* function, int arity) {
    emit(Opcode::Apply, arity, nb::object(operators_.attr(function)));
  }
  void apply_listed(const char* table, int index, int arity) {
    emit(Opcode::Apply, arity, nb::object(operators_.attr(table)[index]));
  }
  void refuse(const std::string& why) { emit(Opcode::Refuse, 0, nb::str(why.c_str())); }
  void jump(Opcode opcode, int arg, int distance) {
    if (next_offset_ + distance < 0) throw malformed_bytecode();
    emit(opcode, arg);
    code_.operations.back().target = next_offset_ + distance;
  }
  nb::object name(int index) const { return names_[index]; }

  void translate(std::string_view op, int arg) {
    if (kMinor > kNewestKnownMinor) return refuse("has bytecode of a newer Python than is known");
    if (const auto it = kPlain.find(op); it != kPlain.end()) return emit(it->second, arg);
    if (const auto it = kFunctions.find(op); it != kFunctions.end()) {
      return apply(it->second.name, it->second.arity);
    }
    if (const auto it = kBuilders.find(op); it != kBuilders.end()) {
      return apply(it->second.name, it->second.arity * arg);
    }
    if (const auto it = kStatements.find(op); it != kStatements.end()) {
      apply(it->second.name, it->second.arity);
      return emit(Opcode::Pop);
    }
    if (const auto it = kAdditions.find(op); it != kAdditions.end()) {
      emit(Opcode::Copy, arg + it->second.arity);
      apply(it->second.name, it->second.arity + 1);
      return emit(Opcode::Pop);
    }
    if (translate_load(op, arg) || translate_jump(op, arg) || translate_call(op, arg) ||
        translate_operator(op, arg)) {
      return;
    }
    const auto known = kRefusals.find(op);
    refuse(known != kRefusals.end() ? known->second : "uses the instruction " + std::string(op));
  }

  bool translate_load(std::string_view op, int arg) {
    if (op == "LOAD_CONST" || op == "RETURN_CONST") {
      constant(nb::object(constants_[arg]));
      if (op == "RETURN_CONST") emit(Opcode::Return);
    } else if (op == "LOAD_SMALL_INT") {
      constant(nb::int_(arg));
    } else if (op == "LOAD_ASSERTION_ERROR" || op == "LOAD_COMMON_CONSTANT") {
      constant(nb::object(operators_.attr("COMMON_CONSTANTS")[kMinor < 14 ? 0 : arg]));
    } else if (op == "LOAD_GLOBAL") {
      if (arg & 1 && kMinor < 13) emit(Opcode::PushNull);
      emit(Opcode::LoadGlobal, 0, name(arg >> 1));
      if (arg & 1 && kMinor >= 13) emit(Opcode::PushNull);
    } else if (op == "LOAD_ATTR" || op == "LOAD_METHOD") {
      emit(Opcode::LoadAttribute, 0, name(kMinor < 12 ? arg : arg >> 1));
      if (kMinor < 12 ? op == "LOAD_METHOD" : arg & 1) emit(Opcode::PushNull);
    } else if (op == "STORE_ATTR") {
      emit(Opcode::StoreAttribute, 0, name(arg));
    } else if (op == "LOAD_FAST_AND_CLEAR") {
      emit(Opcode::LoadLocalOrNull, arg);
      emit(Opcode::DeleteLocal, arg);
    } else if (op == "LOAD_FAST_LOAD_FAST" || op == "LOAD_FAST_BORROW_LOAD_FAST_BORROW" ||
               op == "STORE_FAST_LOAD_FAST" || op == "STORE_FAST_STORE_FAST") {
      emit(op.starts_with("STORE") ? Opcode::StoreLocal : Opcode::LoadLocal, arg >> 4);
      emit(op.ends_with("STORE_FAST") ? Opcode::StoreLocal : Opcode::LoadLocal, arg & 15);
    } else if (op == "IMPORT_NAME" || op == "IMPORT_FROM") {
      if (op == "IMPORT_FROM") emit(Opcode::Copy, 1);
      constant(name(arg));
      op == "IMPORT_NAME" ? apply("import_name", 3) : apply("import_from", 2);
    } else {
      return false;
    }
    return true;
  }

  bool translate_jump(std::string_view op, int arg) {
    const int distance = op.find("BACKWARD") == op.npos ? arg : -arg;
    if (op == "JUMP_FORWARD" || op.starts_with("JUMP_BACKWARD")) {
      jump(Opcode::Jump, 0, distance);
    } else if (op.starts_with("POP_JUMP") && op.ends_with("NONE")) {
      constant(nb::none());
      emit(Opcode::Is);
      jump(Opcode::JumpIf, !op.ends_with("NOT_NONE"), distance);
    } else if (op.starts_with("POP_JUMP") || op.ends_with("_OR_POP")) {
      if (op.ends_with("_OR_POP")) emit(Opcode::Copy, 1);
      emit(Opcode::Truth);
      jump(Opcode::JumpIf, op.find("TRUE") != op.npos, distance);
      if (op.ends_with("_OR_POP")) emit(Opcode::Pop);
    } else if (op == "FOR_ITER") {
      emit(Opcode::Advance);
      // From 3.12, the instructions at the target clear the stack.
      jump(Opcode::JumpIfExhausted, kMinor < 12 ? 2 : 0, distance);
    } else if (op == "END_FOR") {
      emit(Opcode::Pop);
      if (kMinor == 12) emit(Opcode::Pop);
    } else if (op == "RAISE_VARARGS") {
      if (arg == 2) emit(Opcode::Pop);
      emit(arg == 0 ? Opcode::RaiseHandled : Opcode::Raise);
    } else {
      return false;
    }
    return true;
  }

  bool translate_call(std::string_view op, int arg) {
    if (op == "KW_NAMES") {
      keywords_ = constants_[arg];
    } else if (op == "CALL") {
      emit(Opcode::Call, arg, keywords_);
      keywords_.reset();
    } else if (op == "CALL_KW") {
      // The names are always a constant, loaded just before.
      if (size() == 0) throw malformed_bytecode();
      code_.operations.back().opcode = Opcode::Nop;
      emit(Opcode::Call, arg, code_.operations.back().object);
    } else if (op == "CALL_FUNCTION_EX") {
      if (kMinor < 14 && !(arg & 1)) emit(Opcode::PushNull);
      emit(Opcode::Swap, 2);
      apply("to_arguments", 1);
      emit(Opcode::CallUnpacked);
    } else if (op == "MAKE_FUNCTION") {
      emit(Opcode::MakeFunction);
      for (int part = 8; kMinor < 13 && part > 0; part /= 2) {
        if (arg & part) emit(Opcode::SetFunctionPart, part);
      }
    } else {
      return false;
    }
    return true;
  }

  bool translate_operator(std::string_view op, int arg) {
    if (op == "BINARY_OP") {
      apply_listed("BINARY_OPERATORS", arg, 2);
    } else if (op == "COMPARE_OP") {
      apply_listed("COMPARISONS", arg >> (kMinor < 12 ? 0 : kMinor == 12 ? 4 : 5), 2);
      if (kMinor >= 13 && arg & 16) emit(Opcode::Truth);
    } else if (op == "CONTAINS_OP") {
      emit(Opcode::Swap, 2);
      apply("contains", 2);
      if (arg) apply("not_", 1);
    } else if (op == "BUILD_CONST_KEY_MAP") {
      apply("build_map_of_keys", arg + 1);
    } else if (op == "UNPACK_SEQUENCE" || op == "UNPACK_EX") {
      constant(nb::int_(op == "UNPACK_EX" ? arg & 255 : arg));
      if (op == "UNPACK_EX") constant(nb::int_(arg >> 8));
      op == "UNPACK_EX" ? apply("unpack_starred", 3) : apply("unpack", 2);
      emit(Opcode::Spread);
    } else if (op == "CONVERT_VALUE") {
      apply_listed("CONVERSIONS", arg, 1);
    } else if (op == "FORMAT_VALUE") {
      if (!(arg & 4)) constant(nb::str(""));
      if (arg & 3) {
        emit(Opcode::Swap, 2);
        apply_listed("CONVERSIONS", arg & 3, 1);
        emit(Opcode::Swap, 2);
      }
      apply("format_value", 2);
    } else if (op == "CHECK_EXC_MATCH") {
      emit(Opcode::Copy, 2);
      apply("exception_matches", 2);
    } else if (op == "CALL_INTRINSIC_1" && (arg == 3 || arg == 5 || arg == 6)) {
      // 3 turns a generator's StopIteration into an error, which unwinding sees to.
      arg == 3 ? emit(Opcode::Nop) : apply(arg == 5 ? "pos" : "to_tuple", 1);
    } else {
      return false;
    }
    return true;
  }

  void read_exception_table() {
    const nb::bytes table(code_.object.attr("co_exceptiontable"));
    const int stack_size = nb::cast<int>(code_.object.attr("co_stacksize"));
    size_t at = 0;
    const auto number = [&] {
      int value = 0;
      for (bool more = true; more && at < table.size(); ++at) {
        if (value >= kMaxNumber >> 6) throw malformed_bytecode();
        value = value << 6 | (table.c_str()[at] & 63);
        more = table.c_str()[at] & 64;
      }
      return value;
    };
    std::vector<Operation>& operations = code_.operations;
    while (at < table.size()) {
      const int start = number(), end = start + number(), target = number(), depth = number();
      if (depth >> 1 > stack_size) throw malformed_bytecode();
      for (int i = operation_at(start); i < size() && operations[i].offset < end; ++i) {
        operations[i].handler = operation_at(target);
        operations[i].handler_depth = depth >> 1;
        operations[i].handler_takes_offset = depth & 1;
      }
    }
    // Other handlers only tidy up, and raise again.
    for (Operation& operation : operations) {
      int handler = operation.handler;
      for (int hops = 0; handler >= 0 && hops < size() && !operation.catches; ++hops) {
        operation.catches = operations[handler].opcode == Opcode::EnterHandler;
        handler = operations[handler].handler;
      }
    }
  }

  Code& code_;
  nb::handle operators_;
  nb::object constants_, names_, keywords_;
  std::vector<int> first_operation_;  // by offset
  int offset_ = 0, next_offset_ = 0;
};

}  // namespace

int Code::line(int position) const {
  return PyCode_Addr2Line(reinterpret_cast<PyCodeObject*>(object.ptr()),
                          2 * operations[position].offset);
}

Origin Code::origin(int position) const {
  Origin origin{file};
  PyCode_Addr2Location(reinterpret_cast<PyCodeObject*>(object.ptr()),
                       2 * operations[position].offset, &origin.line, &origin.column,
                       &origin.end_line, &origin.end_column);
  return origin;
}

Code decode(nb::handle code_object, nb::handle operators) {
  Code code;
  code.object = nb::borrow(code_object);
  const auto* raw = reinterpret_cast<const PyCodeObject*>(code_object.ptr());
  const nb::object file = nb::steal(PyUnicode_EncodeFSDefault(raw->co_filename));
  if (!file) throw nb::python_error();
  code.file = PyBytes_AS_STRING(file.ptr());
  code.local_count = raw->co_nlocalsplus;
  code.free_count = raw->co_nfreevars;
  code.positional_count = raw->co_argcount;
  code.positional_only_count = raw->co_posonlyargcount;
  code.takes_rest = raw->co_flags & CO_VARARGS;
  code.takes_keywords = raw->co_flags & CO_VARKEYWORDS;
  const nb::object names = code_object.attr("co_varnames");
  for (int k = 0; k < raw->co_argcount + raw->co_kwonlyargcount; ++k) {
    code.parameters.push_back(names[k]);
  }
  Decoder(code, operators).run();
  if (raw->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) {
    code.operations[0] = {Opcode::Refuse, 0, code.kept.emplace_back(nb::str("is async")).ptr()};
  }
  analyse_flow(code);
  return code;
}

}  // namespace broadhead::compiler
